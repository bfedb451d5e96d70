//! Bytes that are cut, changed or made up.

use arborway::{Delta, Ending, FormatError, Replica, Restore};
use fastrand::Rng;

use super::property::{self, Host};
use super::*;
use crate::generate::{World, seeds};

type Open = fn(&[u8]) -> Result<(), FormatError>;

/// A snapshot and a delta, each with its way to be opened.
fn samples() -> [(Vec<u8>, Open); 2] {
    let tree = Tree::new("mage", cast(9));
    let [old, new] = [0, 2].map(|frames| through_bytes(&after(frames, &tree).0));
    [
        (new.to_bytes(), |bytes| Snapshot::from_bytes(bytes).map(drop)),
        (new.delta_since(&old).to_bytes(), |bytes| Delta::from_bytes(bytes).map(drop)),
    ]
}

#[test]
fn every_cut_is_a_truncation() {
    for (bytes, open) in samples() {
        for len in 0..bytes.len() {
            let Err(FormatError::Truncated { expected, found, .. }) = open(&bytes[..len]) else {
                panic!("at {len}: {:?}", open(&bytes[..len]))
            };
            assert_eq!(
                (expected as usize, found as usize),
                (if len < BODY { BODY + 4 } else { bytes.len() }, len)
            );
        }
    }
}

#[test]
fn every_flipped_bit_is_noticed_and_blamed_on_its_field() {
    for (bytes, open) in samples() {
        for (at, bit) in (0..bytes.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
            let mut bytes = bytes.clone();
            bytes[at] ^= 1 << bit;
            match (at, open(&bytes).unwrap_err()) {
                (0..8, FormatError::WrongMagic)
                | (12..BODY, FormatError::Truncated { .. } | FormatError::TooLarge { .. })
                | (8.., FormatError::Corrupt) => {}
                (_, error) => panic!("bit {bit} of byte {at}: {error}"),
            }
        }
    }
}

#[test]
fn a_newer_version_an_oversized_claim_and_bytes_to_spare_are_named() {
    for (bytes, open) in samples() {
        let mut newer = bytes.clone();
        newer[8] = 2;
        reseal(&mut newer);
        assert_eq!(open(&newer), Err(FormatError::Version { found: 2 }));

        for claim in [Snapshot::MAX_BYTES as u64, u64::MAX] {
            let mut huge = bytes.clone();
            huge[12..BODY].copy_from_slice(&claim.to_le_bytes());
            assert!(
                matches!(open(&huge), Err(FormatError::TooLarge { size, .. }) if size >= claim)
            );
        }

        let mut longer = [bytes, vec![0]].concat();
        assert!(matches!(open(&longer), Err(FormatError::Malformed(_))));
        reseal(&mut longer);
        assert!(matches!(open(&longer), Err(FormatError::Malformed(_))));
    }
}

#[test]
fn an_agent_with_a_field_of_a_later_release_is_refused_rather_than_cut_short() {
    let tree = Tree::new("mage", cast(9));
    let mut bytes = after(2, &tree).0.snapshot().unwrap().to_bytes();
    // The body ends with the length of the only agent, the length of all agents, and the agent.
    let end = bytes.len() - 4;
    let is_lengths = |at: &usize| bytes[*at..][..2] == [(end - at - 2) as u8; 2];
    let lengths = (BODY..end - 2).find(is_lengths).unwrap();
    bytes[lengths..][..2].iter_mut().for_each(|length| *length += 1);
    bytes.insert(end, 1);
    reseal(&mut bytes);
    let refusal = Stage::restore(&Snapshot::from_bytes(&bytes).unwrap(), [&tree]).unwrap_err();
    assert_eq!(refusal.to_string(), "agent 0v0: the data is malformed: bytes are left over");
}

#[test]
fn a_snapshot_is_not_a_delta() {
    let [(snapshot, open_snapshot), (delta, open_delta)] = samples();
    assert_eq!(
        [open_delta(&snapshot), open_snapshot(&delta)],
        [const { Err(FormatError::WrongMagic) }; 2]
    );
}

/// Changes a few bytes of the payload, mostly among the agents, and puts the envelope right.
fn mutate(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..3) {
        let end = bytes.len() - 4;
        let reach = if rng.u8(..4) == 0 { end } else { 400 };
        let at = rng.usize(end.saturating_sub(reach).max(BODY)..end);
        match rng.u8(..8) {
            0 => bytes[at] = rng.u8(..),
            1 => bytes[at] = bytes[at].wrapping_add(1),
            2 => bytes[at] = bytes[at].wrapping_sub(1),
            // The largest numbers of 32 and 64 bits.
            3 => drop(bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
            4 => drop(bytes.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
            _ => bytes[at] = rng.u8(..4),
        }
    }
    reseal(&mut bytes);
    bytes
}

/// Uses a snapshot in every way. Returns whether it restored.
fn use_up(snapshot: &Snapshot, host: &Host, imports: bool) -> bool {
    serde_json::from_str::<serde_json::Value>(&snapshot.to_json()).unwrap();
    let restore = Restore::new(snapshot, &host.trees.0).restart_misfits(|_, _| {});
    let mut stage = Stage::new();
    let restored = if imports {
        restore.add_to(&mut stage).map(drop)
    } else {
        restore.into_stage().map(|new| stage = new)
    };
    let mut world = World::default();
    for frame in 0..8 {
        if frame == 5 {
            stage.request_stop_all();
        }
        stage.tick(&mut world, FRAME);
        for (_, exit) in stage.drain_exits() {
            assert_ne!(exit.ending, Ending::Panicked, "{:?}", exit.error);
        }
    }
    restored.is_ok()
}

#[test]
fn made_up_bytes_with_a_good_checksum_do_no_harm() {
    let (mut restored, mut refused) = (0, 0);
    for case in seeds(8).map(property::case) {
        let (mut host, mut rng) = (Host::new(&case, false), Rng::with_seed(case.seed));
        let mut old = through_bytes(&host.stage);
        for frame in 0..case.script.len() {
            host.frame(&case, frame, [false; 2]);
            let (new, mut replica) = (host.stage.snapshot().unwrap(), Replica::new(old.clone()));
            let delta = Delta::from_bytes(&mutate(&new.delta_since(&old).to_bytes(), &mut rng));
            let patched = delta.is_ok_and(|delta| replica.apply(&delta).is_ok());
            let whole = Snapshot::from_bytes(&mutate(&new.to_bytes(), &mut rng)).ok();
            for snapshot in [whole.as_ref(), patched.then(|| replica.snapshot())] {
                let is_restored =
                    snapshot.is_some_and(|snapshot| use_up(snapshot, &host, rng.bool()));
                *(if is_restored { &mut restored } else { &mut refused }) += 1;
            }
            old = new;
        }
    }
    assert!(restored > 0 && refused > 0, "{restored} restored, {refused} refused");
}

#[test]
fn made_up_journals_do_no_harm() {
    let (stage, trees) = (golden::routines::stage(), golden::routines::trees());
    let agents: Vec<_> =
        stage.agents().map(|(id, _)| stage.snapshot_of([id]).unwrap().to_bytes()).collect();
    let (mut restored, mut refused) = (0, 0);
    for mut rng in seeds(400).map(Rng::with_seed) {
        for bytes in &agents {
            let Ok(snapshot) = Snapshot::from_bytes(&mutate(bytes, &mut rng)) else { continue };
            match Stage::restore(&snapshot, &trees) {
                Ok(mut stage) => {
                    restored += 1;
                    stage.set_propagate_panics(true);
                    tick(&mut stage, 2);
                    stage.request_stop_all();
                    stage.snapshot().unwrap();
                    tick(&mut stage, 6);
                }
                Err(error) => {
                    refused += 1;
                    assert!(!error.to_string().contains("panicked"), "{error}");
                }
            }
        }
    }
    assert!(restored > 0 && refused > 0, "{restored} restored, {refused} refused");
}

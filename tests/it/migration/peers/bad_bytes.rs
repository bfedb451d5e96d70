//! Messages that no peer would send, and those of format 1.

use arborway::migration::{Peer, PeerError, Save, SaveError};
use arborway::{FormatError, Stage};
use fastrand::Rng;

use super::cave::{self, DT, Player};
use super::forged::{self, Edit};
use crate::saving::kit::{BODY, reseal};

fn heir() -> Player {
    let mut heir = cave::player(1, &cave::trees());
    heir.set_lobby(0, [0, 1, 2]);
    heir
}

/// What a host sends in its first `frames` to an heir that answers at once.
fn stream(frames: u32) -> Vec<Vec<u8>> {
    let (mut host, mut heir, mut sent) = (cave::player(0, &cave::trees()), heir(), Vec::new());
    let (stage, cave) = cave::new_game(&cave::trees()[0], 3);
    host.start(stage, cave);
    host.set_lobby(0, [0, 1]);
    for _ in 0..frames {
        host.frame(DT, |stage, cave| stage.tick(cave, DT)).unwrap();
        for (_, bytes) in host.outgoing() {
            heir.receive(0, &bytes).unwrap();
            sent.push(bytes);
        }
        let answers = heir.outgoing().into_iter().filter(|(to, _)| *to == 0);
        answers.for_each(|(_, bytes)| host.receive(1, &bytes).unwrap());
    }
    sent
}

/// Gives the messages to an heir that has a copy, which it must keep.
#[track_caller]
fn refusal(from: u64, messages: &[Vec<u8>]) -> SaveError {
    let mut heir = heir();
    heir.receive(0, &stream(1)[0]).unwrap();
    let copy = heir.copy().cloned().unwrap();
    let refusal = messages.iter().try_for_each(|bytes| heir.receive(from, bytes)).unwrap_err();
    assert_eq!(heir.copy(), Some(&copy));
    let PeerError::Message { from: blamed, cause, .. } = refusal else { panic!("{refusal}") };
    assert_eq!(blamed, from);
    cause
}

#[track_caller]
fn is_too_large(messages: &[Vec<u8>]) {
    assert!(matches!(refusal(0, messages), SaveError::Format(FormatError::TooLarge { .. })));
}

#[test]
fn damage_and_lies_get_typed_errors() {
    let good = stream(1).remove(0);
    let format = |from, bytes: &[u8]| match refusal(from, &[bytes.to_vec()]) {
        SaveError::Format(cause) => cause,
        other => panic!("{other}"),
    };
    assert_eq!(format(0, b"GET / HTTP/1.1"), FormatError::WrongMagic);
    assert!(matches!(format(0, &good[..40]), FormatError::Truncated { .. }));
    assert_eq!(format(0, &[&good[..40], b"!", &good[41..]].concat()), FormatError::Corrupt);
    assert!(format(2, &good).to_string().contains("speaks for another host"));
}

#[test]
fn nothing_is_expanded_past_the_limits() {
    is_too_large(&[forged::part(9, (0, u32::MAX), &[0])]);
    is_too_large(&[forged::part(9, (0, 1), &[0; 2000])]);
    is_too_large(&forged::update(9, &[&u64::MAX.to_le_bytes()[..], b"bomb"].concat()));
    let endless = [Edit { kept: u32::MAX, replaced: 0, jump: 0 }; 3];
    is_too_large(&forged::update(9, &forged::patch(None, &endless, &[])));

    let mut understated = forged::whole(&vec![0; 1 << 20]);
    understated[..8].copy_from_slice(&100u64.to_le_bytes());
    assert!(refusal(0, &forged::update(9, &understated)).to_string().contains("stated length"));
    let overrun = forged::patch(None, &[Edit { kept: 5, replaced: 0, jump: 0 }], &[]);
    assert!(refusal(0, &forged::update(9, &overrun)).to_string().contains("overruns its base"));
}

#[test]
fn an_update_must_be_a_whole_stage_and_this_games_world() {
    let (stage, cave) = cave::new_game(&cave::trees()[0], 3);
    let refusal = |save: Vec<u8>| refusal(0, &forged::update(9, &forged::whole(&save)));
    let some = stage.snapshot_of(stage.agents().map(|(id, _)| id).take(1)).unwrap();
    let partial = refusal(Save::new(some, cave).to_bytes().unwrap());
    assert!(partial.to_string().contains("only some of the agents"));
    let other_game = Save::new(stage.snapshot().unwrap(), "chess").to_bytes().unwrap();
    assert!(matches!(refusal(other_game), SaveError::World { .. }));
}

#[test]
fn a_stranger_is_ignored() {
    let mut heir = Peer::<(), ()>::new(1, |_, _| Ok(Stage::new()));
    heir.set_lobby(2, [1, 2]);
    assert_eq!((heir.receive(0, &stream(1)[0]), heir.host()), (Ok(()), None));
}

#[test]
fn changed_bytes_with_a_good_checksum_never_give_a_frame_that_the_host_did_not_have() {
    let (stream, mut rng) = (stream(6), Rng::with_seed(0));
    let mut honest = heir();
    let copy_after = |bytes: &Vec<u8>| honest.receive(0, bytes).map(|()| honest.copy().cloned());
    let copies: Vec<_> = stream.iter().map(copy_after).map(Result::unwrap).collect();
    for _ in 0..300 {
        let mut heir = heir();
        for mut bytes in stream.iter().cloned() {
            if rng.bool() {
                let place = BODY + rng.usize(..(bytes.len() - BODY - 4).min(60));
                bytes[place] = rng.u8(..);
                reseal(&mut bytes);
            }
            let _ = heir.receive(0, &bytes);
            assert!(heir.copy().is_none() || copies.contains(&heir.copy().cloned()));
            heir.outgoing();
        }
    }
}

/// Players on an earlier release send these, so the file is never written again.
#[test]
fn a_stream_of_format_1_is_followed_and_taken_over() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/migration/peers/v1.messages");
    if !std::fs::exists(path).unwrap() && std::env::var_os("ARBORWAY_NEW_GOLDEN").is_some() {
        let (messages, mut heir) = (stream(7), heir());
        messages.iter().for_each(|bytes| heir.receive(0, bytes).unwrap());
        let status = heir.outgoing().remove(0).1;
        std::fs::write(path, postcard::to_stdvec(&(messages, status)).unwrap()).unwrap();
    }
    let (messages, heirs_status): (Vec<Vec<u8>>, Vec<u8>) =
        postcard::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    let mut heir = heir();
    assert_eq!((heir.receive(2, &heirs_status), heir.host()), (Ok(()), Some(0)));
    messages.iter().for_each(|bytes| heir.receive(0, bytes).unwrap());
    heir.set_lobby(1, [1]);
    (0..11).for_each(|_| _ = heir.frame(DT, |_, _| {}).unwrap());

    let (mut stage, mut cave) = cave::new_game(&cave::trees()[0], 3);
    (0..7).for_each(|_| stage.tick(&mut cave, DT));
    assert!(heir.stage().unwrap().agents().eq(stage.agents()) && heir.world() == Some(&cave));
}

//! Messages to a host and to its heir.
//!
//! An input is a list of chunks. Each is put in as many of a message's layers as its kind says, so that
//! checksums and compression do not keep the fuzzer from the decoders inside them.

use std::time::Duration;

use arborway::migration::{Peer, Save};

use super::seeds::sow;
use super::*;

const MESSAGE: u8 = 0;
const COMPRESSED_PATCH: u8 = 1;
const PATCH: u8 = 2;
const SAVE: u8 = 3;
/// The rest make time pass, and have the lobby name a peer.
const KINDS: u8 = 6;

const DT: Duration = Duration::from_millis(200);

/// Peer 0 hosts one agent of the golden stage.
fn peers() -> [Peer<Diary>; 2] {
    let mut peers = [0, 1].map(|id| Peer::new(id, |snapshot, _| Stage::restore(snapshot, &*TREES)));
    peers[0].start(Stage::restore(&BASES[2], &*TREES).unwrap(), ());
    peers.iter_mut().for_each(|peer| peer.set_lobby(0, [0, 1]));
    peers
}

pub fn play_peers(mut input: &[u8]) {
    let (mut peers, mut update) = (peers(), 0);
    while let Ok(((kind, chunk), rest)) = postcard::take_from_bytes::<(u8, &[u8])>(input) {
        (input, update) = (rest, update + 1);
        let messages = match kind % KINDS {
            MESSAGE => vec![forged::sealed(chunk)],
            COMPRESSED_PATCH => forged::update(update, chunk),
            PATCH => forged::update(update, &forged::compressed(chunk)),
            SAVE => forged::update(update, &forged::whole(&resealed(chunk))),
            named if update < 32 => {
                frame(&mut peers, u64::from(named % 2));
                continue;
            }
            _ => break,
        };
        for (from, peer) in [1, 0].into_iter().zip(&mut peers) {
            for bytes in &messages {
                let (was_host, before) = (peer.is_host(), peer.copy().cloned());
                if peer.receive(from, bytes).is_err() && !was_host {
                    assert_eq!(peer.copy(), before.as_ref());
                }
            }
        }
    }
    peers[1].copy().into_iter().for_each(|copy| exercise(&copy.snapshot));
}

/// Gives the bodies of the messages that they sent each other.
fn frame(peers: &mut [Peer<Diary>; 2], named: u64) -> Vec<Vec<u8>> {
    let mut bodies = Vec::new();
    for me in [0, 1] {
        peers[me].set_lobby(named, [0, 1]);
        let _ = peers[me].frame(DT, |stage, world| stage.tick(world, FRAME));
        for (_, bytes) in peers[me].outgoing() {
            assert!(bytes.len() <= Peer::<Diary>::MAX_MESSAGE);
            let _ = peers[1 - me].receive(me as u64, &bytes);
            bodies.push(bytes[BODY..bytes.len() - 4].to_vec());
        }
    }
    bodies
}

/// Puts a real session in the corpus, and a save and a patch on it.
pub fn sow_messages() {
    let chunk = |kind: u8, bytes: &[u8]| postcard::to_stdvec(&(kind, bytes)).unwrap();
    let mut peers = peers();
    let save = Save::new(peers[0].stage().unwrap().snapshot().unwrap(), ()).to_bytes().unwrap();
    let session = [0, 0, 1, 1].into_iter().flat_map(|named| frame(&mut peers, named));
    let edits = [(9u32, 1u32, 0i32), (save.len() as u32 - 10, 0, 0)];
    let patch = postcard::to_stdvec(&(Some(1u64), &edits[..], &save[9..10])).unwrap();
    let take_over = chunk(KINDS - 1, &[]).repeat(5);
    let seeds = [
        session.flat_map(|body| chunk(MESSAGE, &body)).collect(),
        [chunk(SAVE, &save), chunk(PATCH, &patch), take_over.clone()].concat(),
        [chunk(COMPRESSED_PATCH, &forged::whole(&save)), take_over].concat(),
    ];
    sow("peer", seeds.into_iter());
}

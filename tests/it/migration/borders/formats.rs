//! What a realm leaves in its store, which every later release must carry on from.

use std::sync::Arc;

use arborway::migration::store::{MemoryStore, Stamp};
use arborway::migration::{Checkpoint, Save, SaveError, Store};
use arborway::{FormatError, LifelongId};

use super::*;
use crate::migration::{HOUR, claim, write};

/// The west, in epoch 1. A `guest` has come from the east. An `orc`, who has just been spawned and
/// whose foes are the guest and itself, has been sent there.
const GAME: &[u8] = include_bytes!("../golden/v1.border.game");
/// The west's letter with that orc, and the east's inbox with that letter.
const LETTER: &[u8] = include_bytes!("../golden/v1.letter");
const INBOX: &[u8] = include_bytes!("../golden/v1.inbox");
const GUEST: &str = "5aa85ce350a839350000000000000000";
const ORC: &str = "4be555dae3f0fb2a0000000000000001";

fn assert_has_orc(east: &Npcs) {
    let id = east.find(ORC.parse().unwrap()).unwrap();
    let foes = &east.agent(id).unwrap().foes;
    assert_eq!((east.agent(foes[0]), foes[1]), (None, id));
}

#[test]
fn a_compressed_game_of_format_1_carries_on_with_its_crossings() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    east.stage.spawn(&tree, npc("native"));
    let Save { snapshot, world, .. } = Save::<Log>::from_bytes(GAME).unwrap();
    assert_eq!(world, ["east"]);
    west.stage = Stage::restore(&snapshot, [&tree]).unwrap();
    assert_eq!(west.stage.lifelong_id(west.id("guest")), GUEST.parse::<LifelongId>().ok());
    west.exchange(&mut east);
    assert_has_orc(&east.stage);

    east.receive(LETTER);
    assert_eq!((east.names(), west.stage.figures().in_transit), (vec!["native", "orc"], 0));
}

#[test]
fn a_letter_of_format_1_is_read() {
    let mut east = Side::new("east", &[&idler()], WELCOME);
    east.receive(LETTER);
    assert_has_orc(&east.stage);
}

#[tokio::test(start_paused = true)]
async fn an_inbox_of_format_1_is_read() {
    let (store, inbox) = (Arc::new(MemoryStore::new()), zone("arborway-inbox-east"));
    store.apply(&inbox, &claim(0, HOUR)).await.unwrap();
    store.apply(&inbox, &write(0, 1, 1, INBOX)).await.unwrap();
    let mut east = [store::host(&store, "east", 0).await];
    store::play(&mut east, 3).await;
    assert_has_orc(east[0].stage());
}

#[test]
fn compressed_bytes_that_are_damaged_or_lie_about_their_length_are_refused() {
    let error = |bytes: &[u8]| {
        let checkpoint = Checkpoint::new(Stamp::new(1, 1), 1, bytes).unwrap();
        match checkpoint.restore([&idler()]) {
            Err(SaveError::Format(error)) => error,
            other => panic!("{other:?}"),
        }
    };
    (0..GAME.len())
        .for_each(|len| assert!(matches!(error(&GAME[..len]), FormatError::Truncated { .. })));
    let with_length = |length: u64| {
        let mut forged = GAME[..GAME.len() - 4].to_vec();
        forged[20..28].copy_from_slice(&length.to_le_bytes());
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        error(&forged)
    };
    assert!(matches!(with_length(1 << 40), FormatError::TooLarge { .. }));
    assert!(matches!(
        [with_length(10), with_length(1 << 20)],
        [FormatError::Malformed(_), FormatError::Malformed(_)]
    ));
}

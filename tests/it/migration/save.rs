//! The format of a stage and its world.

use arborway::FormatError;
use arborway::migration::store::Stamp;
use arborway::migration::{Checkpoint, Save, SaveError};
use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::{Deserialize, Serialize};

use super::formats::as_version_2;

/// One `sleeper`, with 7 dreams, after 5 frames in a forest of 40 prey.
const GOLDEN: &[u8] = include_bytes!("golden/v1.game");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Forest {
    prey: u32,
}

fn sleeper() -> Tree<u32, Forest> {
    let eat = effect("eat", |dreams: &mut u32, forest: &mut Forest| forest.prey -= *dreams);
    Tree::new("sleeper", sequence((wait(FRAME * 9), eat, idle())))
}

#[test]
fn format_1_carries_on_and_is_written_alike() {
    let checkpoint = Checkpoint::new(Stamp::new(1, 1), 5, GOLDEN).unwrap();
    let (mut stage, mut forest) = checkpoint.restore([&sleeper()]).unwrap();
    (5..9).for_each(|_| stage.tick(&mut forest, FRAME));
    assert_eq!(forest.prey, 40);
    stage.tick(&mut forest, FRAME);
    assert_eq!(forest.prey, 33);

    assert_eq!(Save::<Forest>::from_bytes(GOLDEN).unwrap().to_bytes().unwrap(), GOLDEN);
}

#[test]
fn a_world_can_gain_a_field_but_not_change_its_kind() {
    #[derive(Deserialize)]
    struct Later {
        prey: u32,
        #[serde(default)]
        rain: bool,
    }
    let Later { prey, rain } = Save::from_bytes(GOLDEN).unwrap().world;
    assert_eq!((prey, rain), (40, false));
    assert!(matches!(Save::<String>::from_bytes(GOLDEN), Err(SaveError::World { .. })));
}

#[test]
fn bad_bytes_name_their_cause() {
    let error = |bytes: &[u8]| Save::<Forest>::from_bytes(bytes).unwrap_err();
    for len in 0..GOLDEN.len() {
        assert!(matches!(error(&GOLDEN[..len]), SaveError::Format(FormatError::Truncated { .. })));
    }
    assert_eq!(error(super::GOLDEN), FormatError::WrongMagic.into());
    assert_eq!(error(&as_version_2(GOLDEN)), FormatError::Version { found: 2 }.into());

    let mut overlong = GOLDEN[..GOLDEN.len() - 4].to_vec();
    overlong[20..28].fill(0xff);
    assert_eq!(
        error(&[&overlong, &GOLDEN[GOLDEN.len() - 4..]].concat()),
        FormatError::Corrupt.into()
    );
    overlong.extend(crc32fast::hash(&overlong).to_le_bytes());
    assert!(matches!(error(&overlong), SaveError::Format(FormatError::Malformed(_))));
}

#[test]
fn a_snapshot_can_be_a_field_of_the_game_s_own_save() {
    let mut stage: Stage<u32> = Stage::new();
    stage.spawn(&Tree::new("wolf", idle()), 7);
    let save = (stage.snapshot().unwrap(), "autumn".to_owned());
    let (json, bytes) =
        (serde_json::to_string(&save).unwrap(), postcard::to_stdvec(&save).unwrap());
    assert_eq!(serde_json::from_str::<(Snapshot, String)>(&json).unwrap(), save);
    assert_eq!(postcard::from_bytes::<(Snapshot, String)>(&bytes).unwrap(), save);
    let refusal = serde_json::from_str::<Snapshot>("[1, 2, 3]").unwrap_err();
    assert!(refusal.to_string().contains("wrong magic number"), "{refusal}");
}

//! A restored key is decoded once, and is otherwise as if it had never been read.

use std::cell::Cell;

use arborway::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

thread_local!(static DECODES: Cell<u32> = const { Cell::new(0) });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Post {
    x: u32,
    y: u32,
}

/// Leaves `y` out, and counts its decodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Column {
    #[serde(deserialize_with = "counted")]
    x: u32,
}

fn counted<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    DECODES.set(DECODES.get() + 1);
    u32::deserialize(deserializer)
}

const POST: Key<Post> = Key::new("post");
const COLUMN: Key<Column> = Key::new("post");

fn moved(board: &SharedBoard) -> SharedBoard {
    let mut stage = Stage::<()>::new();
    stage.keep_board(board);
    Stage::<()>::restore(&stage.snapshot().unwrap(), []).unwrap().shared_board("town").unwrap()
}

fn restored() -> SharedBoard {
    let town = SharedBoard::new("town");
    town.set(&POST, Post { x: 1, y: 2 });
    moved(&town)
}

#[test]
fn each_type_decodes_it_once() {
    let town = restored();
    for _ in 0..10 {
        assert_eq!(town.get(&POST), Some(Post { x: 1, y: 2 }));
        assert_eq!(town.get(&COLUMN), Some(Column { x: 1 }));
    }
    town.set(&COLUMN, Column { x: 1 });
    assert_eq!(DECODES.get(), 1);
}

#[test]
fn a_read_as_a_narrower_type_loses_nothing() {
    let town = restored();
    town.get(&COLUMN).unwrap();
    assert_eq!(town.get_json("post"), Some(json!({ "x": 1, "y": 2 })));
    assert_eq!(moved(&town).get(&POST), Some(Post { x: 1, y: 2 }));
    assert!(town.try_get(&Key::<Column>::transient("post")).is_err());
}

#[test]
fn a_write_fixes_the_type_and_a_read_does_not() {
    let town = restored();
    town.get(&COLUMN).unwrap();
    town.set_json("post", &json!("anywhere")).unwrap();
    town.set_json("post", &json!({ "x": 5 })).unwrap();
    assert_eq!(town.get(&COLUMN), Some(Column { x: 5 }));
    town.set(&COLUMN, Column { x: 5 });
    assert!(town.set_json("post", &json!("anywhere")).is_err());
}

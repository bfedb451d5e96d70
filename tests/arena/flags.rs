//! Starting and stopping.

use std::fs;
use std::process::Stdio;

use rustix::process::Signal;
use tempfile::tempdir;

use crate::support::{Arena, Client, command};

#[tokio::test]
async fn without_a_store_it_starts_fresh_and_leaves_nothing_behind() {
    let dir = tempdir().unwrap();
    for _ in 0..2 {
        let arena = Arena::start_from(command().current_dir(&dir).env("TMPDIR", dir.path())).await;
        let status = arena.hosts("a few frames", |status| status.frame > 20).await;
        assert_eq!((status.epoch, status.first_frame, status.npcs), (1, Some(0), 121));
        arena.signal(Signal::INT);
        arena.finish().await;
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_lone_host_leaves_its_last_frame_for_the_next() {
    let dir = tempdir().unwrap();
    let store = dir.path().to_str().unwrap();
    let arena = Arena::start(&["--store", store, "--npcs", "7"]).await;
    let before = arena.hosts("a few frames", |status| status.frame > 15).await;
    arena.signal(Signal::TERM);
    arena.finish().await;

    let arena = Arena::start(&["--store", store, "--npcs", "500"]).await;
    let after = arena.hosts("a restart", |_| true).await;
    assert!(after.first_frame >= Some(before.frame), "{before:?} became {after:?}");
    assert_eq!(after.npcs, 7);
}

#[tokio::test]
async fn a_host_that_starts_on_a_broken_file_has_the_stored_worlds_tree() {
    let dir = tempdir().unwrap();
    let (store, file) = (dir.path().join("saves"), dir.path().join("merchant.xml"));
    let flags =
        ["--npcs", "1", "--store", store.to_str().unwrap(), "--merchant", file.to_str().unwrap()];
    let original = include_str!("../../examples/arena/trees/merchant.xml");
    for text in [&original.replace("wait for a customer", "sweep"), "<root"] {
        fs::write(&file, text).unwrap();
        let arena = Arena::start_from(command().args(flags).stderr(Stdio::null())).await;
        let view = Client::join(&arena, 1).await.sees("a frame", |_| true).await;
        assert_eq!(view["npcs"][0]["doing"], "sweep");
        arena.signal(Signal::TERM);
        arena.finish().await;
    }
}

#[tokio::test]
async fn a_bad_call_says_what_is_wrong() {
    let running = Arena::start(&["--npcs", "1"]).await;
    let taken = running.address.to_string();
    for (flags, code, complaint) in [
        (&["--npcs", "0"][..], 2, "--npcs"),
        (&["--listen", "here"], 2, "--listen"),
        (&["--listen", &taken], 1, "cannot listen on"),
        (&["--listen", "127.0.0.1:0", "--store", "Cargo.toml"], 1, "cannot open a store"),
        (&["--listen", "127.0.0.1:0", "--boss", "nowhere.xml"], 1, "nowhere.xml"),
        (&["--listen", "127.0.0.1:0", "--record", "nowhere/file"], 1, "nowhere/file"),
    ] {
        let output = command().args(flags).output().await.unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(code) && said.contains(complaint),
            "{flags:?}: {said}"
        );
    }
}

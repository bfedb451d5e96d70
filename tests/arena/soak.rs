//! Plays one arena for a long time, and checks that its memory stays flat.
//!
//! Every second four new players join, the merchant's file is edited and the world is asked to
//! move. `SOAK_SECONDS` changes the length from 600.

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::support::{Arena, Client, setting};

const NPCS: u32 = 301;
/// What the arena lets its recorder grow to.
const RECORDER_KIB: u64 = 16 << 10;
const MERCHANT: &str = include_str!("../../examples/arena/trees/merchant.xml");

#[tokio::test]
#[ignore = "takes ten minutes"]
async fn memory_stays_flat() {
    let (seconds, file) = (setting("SOAK_SECONDS", 600), NamedTempFile::new().unwrap());
    fs::write(&file, MERCHANT).unwrap();
    let flags = ["--npcs", &NPCS.to_string(), "--merchant", file.path().to_str().unwrap()];
    let mut arena = Arena::start(&flags).await;
    let (mut players, mut resident, mut reloads) = (JoinSet::new(), Vec::new(), 0);

    for second in 0..u64::from(seconds) {
        let next = Instant::now() + Duration::from_secs(1);
        for token in second * 4..second * 4 + 4 {
            players.spawn(play(Client::join(&arena, token).await, token));
        }
        fs::write(&file, edit(second)).unwrap();
        while let Ok(line) = timeout_at(next, arena.line()).await {
            assert!(!line.contains("ended"), "{line}");
            reloads += u32::from(line.contains("reloaded"));
        }
        while let Some(left) = players.try_join_next() {
            left.unwrap();
        }
        resident.push(arena.resident().await);
    }

    let status = arena.hosts("the last frame", |_| true).await;
    let tenths: Vec<_> = resident.chunks_exact(resident.len() / 10).map(median).collect();
    let (joins, moves) = (seconds * 4, status.epoch - 1);
    println!("{} frames, {joins} players, {reloads} reloads, {moves} hand-overs", status.frame);
    println!("resident KiB, the median of each tenth: {tenths:?}");
    assert!((NPCS..=NPCS + 3).contains(&status.npcs), "only the boss's minions come and go");
    assert!(reloads > seconds / 4 && moves > u64::from(seconds / 4), "too little happened");
    // The first fifth is for the crowd of players, the thread pools and the allocator to settle.
    let most = tenths[2] + tenths[2] / 20 + RECORDER_KIB;
    assert!(tenths[9] <= most, "memory grew by more than 5%, beyond what the recorder may hold");
}

/// By turns, an edit that the merchant carries on through, and one that restarts it.
fn edit(second: u64) -> String {
    let name = format!("wait for customer {}", second / 2);
    MERCHANT.replace("wait for a customer", &name).replace("2000", &(500 + second).to_string())
}

/// Runs about and fights for some three seconds, and leaves without a word.
async fn play(mut player: Client, token: u64) {
    let mut rng = Rng::with_seed(token);
    player.send(json!("move")).await;
    for _ in 0..3 {
        player.steer(rng.i8(-1..=1), rng.i8(-1..=1), rng.bool()).await;
        for _ in 0..30 {
            player.sees("a frame", |_| true).await;
        }
    }
}

fn median(samples: &[u64]) -> u64 {
    let mut samples = samples.to_vec();
    samples.sort_unstable();
    samples[samples.len() / 2]
}

//! Real snapshots and deltas to start from.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use arborway::AgentId;

use super::*;

const GOLDEN: &[u8] = include_bytes!("../../tests/it/saving/golden/v1.snapshot");
const ROUTINES: &[u8] = include_bytes!("../../tests/it/saving/golden/v1.routines.snapshot");
const SHARDS: &[u8] = include_bytes!("../../tests/it/saving/golden/v1.shards.snapshot");
const SHARDS_DELTA: &[u8] = include_bytes!("../../tests/it/saving/golden/v1.shards.delta");

/// What deltas are applied to. They come from files, so they are the same in every process.
pub static BASES: LazyLock<Vec<Snapshot>> =
    LazyLock::new(|| Snapshot::from_bytes(SHARDS).into_iter().chain(pieces(0).flatten()).collect());

fn pieces(frames: u32) -> impl Iterator<Item = Option<Snapshot>> {
    [GOLDEN, ROUTINES].into_iter().flat_map(move |golden| pieces_of(golden, frames))
}

/// A golden stage `frames` later: whole, and then each agent that is still there by itself,
/// which is far quicker to try.
fn pieces_of(golden: &[u8], frames: u32) -> impl Iterator<Item = Option<Snapshot>> + use<> {
    let golden = Snapshot::from_bytes(golden).unwrap();
    let ids: Vec<AgentId> = golden.ids().collect();
    let mut stage = Stage::restore(&golden, &*TREES).unwrap();
    tick(&mut stage, frames);
    let whole = stage.snapshot().ok();
    [whole].into_iter().chain(ids.into_iter().map(move |id| stage.snapshot_of([id]).ok()))
}

pub(crate) fn sow(target: &str, seeds: impl Iterator<Item = Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// Puts snapshots in the corpus, each as it was chosen and as the whole of a stage.
pub fn sow_snapshots() {
    let both = |chosen: Snapshot| {
        let whole = Stage::restore(&chosen, &*TREES).unwrap().snapshot().unwrap();
        [chosen.to_bytes(), whole.to_bytes()]
    };
    let chosen = [0, 3].into_iter().flat_map(pieces).flatten().chain(cues::snapshots());
    sow("snapshot", chosen.flat_map(both).chain([SHARDS.into()]));
}

/// Puts deltas in the corpus, each after a byte that says which of [`BASES`] it follows.
pub fn sow_deltas() {
    let deltas = |frames| {
        (1..=u8::MAX).zip(&BASES[1..]).zip(pieces(frames)).filter_map(|((number, base), later)| {
            Some([vec![number], later?.delta_since(base).to_bytes()].concat())
        })
    };
    sow("delta", [1, 3].into_iter().flat_map(deltas).chain([[&[0], SHARDS_DELTA].concat()]));
}

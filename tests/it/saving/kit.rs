//! Shorthands, which the fuzzers use too.

use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An agent that writes down what it does, as in `"3 hit"`.
pub(crate) type Diary = Vec<String>;
pub(crate) type Branch = Boxed<Diary>;

/// A stage's snapshot, as another host would get it.
pub(crate) fn through_bytes<A: Serialize + Send, W>(stage: &Stage<A, W>) -> Snapshot {
    Snapshot::from_bytes(&stage.snapshot().unwrap().to_bytes()).unwrap()
}

pub(crate) fn moved<A: Serialize + DeserializeOwned + Send, W>(
    stage: &Stage<A, W>,
    tree: &Tree<A, W>,
) -> Stage<A, W> {
    Stage::restore(&through_bytes(stage), [tree]).unwrap()
}

pub(crate) fn tick<A: Send>(stage: &mut Stage<A>, frames: u32) {
    (0..frames).for_each(|_| stage.tick(&mut (), FRAME));
}

/// A stage whose one agent has run for `frames`.
pub(crate) fn after(frames: u32, tree: &Tree<Diary>) -> (Stage<Diary>, AgentId) {
    let mut stage = Stage::new();
    let id = stage.spawn(tree, Diary::new());
    tick(&mut stage, frames);
    (stage, id)
}

/// The diary of a stage's first agent, whether or not it has left.
pub(crate) fn story(stage: &mut Stage<Diary>) -> String {
    let left = stage.drain_exits().next().map(|(_, exit)| exit.agent);
    left.as_ref().or(stage.agents().next().map(|(_, diary)| diary)).unwrap().join(", ")
}

pub(crate) fn write(diary: &mut Diary, text: &str) {
    diary.push(format!("{} {text}", Cx::<Diary>::current().frame()));
}

pub(crate) fn say(text: &'static str) -> Branch {
    effect(text, move |diary: &mut Diary, _| write(diary, text)).boxed()
}

pub(crate) fn pause(name: &'static str, frames: u32) -> Branch {
    wait(FRAME * frames).named(name).boxed()
}

/// Pays, casts for `frames` and hits. Asked to stop, it takes three frames to fizzle.
pub(crate) fn cast(frames: u32) -> Branch {
    let cast = async move |cx: Cx<Diary>| {
        cx.once("pay", |diary, _| write(diary, "pay"))?;
        if cx.wait_named("cast", FRAME * frames).await.is_ok() {
            return cx.once("hit", |diary, _| write(diary, "hit"));
        }
        cx.wait_named("recover", FRAME * 3).await?;
        cx.once("fizzle", |diary, _| write(diary, "fizzle"))
    };
    action("cast", cast).boxed()
}

/// Where the body of a snapshot or a delta begins.
pub(crate) const BODY: usize = 20;

/// Puts the length and the checksum right, after an edit of the bytes.
pub(crate) fn reseal(bytes: &mut [u8]) {
    let end = bytes.len() - 4;
    bytes[12..BODY].copy_from_slice(&((end - BODY) as u64).to_le_bytes());
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
}

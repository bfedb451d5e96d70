//! An agent with cues of each kind, and a mirrored start still to be made.

use super::*;

pub(crate) const POSE: CueKey<String> = CueKey::new("pose");

pub(crate) fn tree() -> Tree<Diary> {
    let blow = action("blow", async |cx: Cx<Diary>| {
        cx.set_cue_for(&POSE, "raise".into(), FRAME * 2);
        cx.wait_named("raise", FRAME * 3).await
    });
    let walk = pause("walk", 4).cue(&POSE, "walk".into());
    Tree::new("cued", forever(join((walk, blow, pause("watch", 2)))))
}

pub(crate) fn snapshots() -> [Snapshot; 2] {
    let (mut stage, id) = after(2, &tree());
    let playing = stage.snapshot().unwrap();
    stage.node(id, "watch").unwrap().mirror_start().unwrap();
    [playing, stage.snapshot().unwrap()]
}

//! Plays one script with every plan of moves and reloads, none of which may change what happens.

use super::*;

const FRAMES: u64 = 40;

/// Ticks once for each frame, after `cue` and after any move that follows the cue.
fn play<W: Default + 'static>(
    trees: &impl Fn() -> Vec<Tree<Diary, W>>,
    cue: &impl Fn(u64, &mut Stage<Diary, W>, &mut W),
    is_reload: bool,
    moves_before: impl Fn(u64) -> bool,
) -> String {
    let (mut stage, mut world, mut diaries) = (Stage::new(), W::default(), Vec::new());
    trees().iter().for_each(|tree| _ = stage.spawn(tree, Diary::new()));
    for frame in 0..FRAMES {
        cue(frame, &mut stage, &mut world);
        if moves_before(frame) && is_reload {
            trees().iter().for_each(|tree| _ = stage.replace_tree(tree));
        } else if moves_before(frame) {
            stage = Stage::restore(&through_bytes(&stage), &trees()).unwrap();
        }
        stage.tick(&mut world, FRAME);
        diaries.extend(stage.drain_exits().flat_map(|(_, exit)| exit.agent));
    }
    diaries.extend(stage.agents().flat_map(|(_, diary)| diary.clone()));
    diaries.join(", ")
}

/// Checks the diaries of one agent on each tree: unmoved, moved on each single frame, and moved on
/// every frame, every second one and every third.
#[track_caller]
pub(super) fn all_tell<W: Default + 'static>(
    trees: impl Fn() -> Vec<Tree<Diary, W>>,
    cue: impl Fn(u64, &mut Stage<Diary, W>, &mut W),
    told: &str,
) {
    assert_eq!(play(&trees, &cue, false, |_| false), told, "never moved");
    for (is_reload, how) in [(false, "moved"), (true, "reloaded")] {
        for only in 0..FRAMES {
            assert_eq!(
                play(&trees, &cue, is_reload, |frame| frame == only),
                told,
                "{how} at {only}"
            );
        }
        for period in 1..=3 {
            let found = play(&trees, &cue, is_reload, |frame| frame.is_multiple_of(period));
            assert_eq!(found, told, "{how} every {period}");
        }
    }
}

/// The id of the agent on the tree at this index.
pub(super) fn nth(index: u64) -> AgentId {
    index.into()
}

pub(super) fn note<W: 'static>(cx: Cx<Diary, W>, text: &str) {
    cx.with(|diary, _| write(diary, text));
}

//! A deploy in which two steps swap places. The manual's table of edits says what these pin.

use arborway::RestoreError;

use super::*;

/// Each step takes five frames, and is then told.
fn steps(names: [&'static str; 2], is_selector: bool) -> Branch {
    let step = |name| sequence([pause("work", 5), say(name)]).named(name);
    if is_selector {
        selector(names.map(|name| step(name).invert().boxed())).boxed()
    } else {
        sequence(names.map(|name| step(name).boxed())).boxed()
    }
}

#[test]
fn a_step_that_moves_past_the_running_one_is_skipped_or_done_again() {
    for is_selector in [false, true] {
        let [old, new] =
            [["a", "b"], ["b", "a"]].map(|it| Tree::new("quest", steps(it, is_selector)));
        for (frames, told) in [(2, "5 a"), (8, "5 a, 10 b, 15 a")] {
            let (mut host, _) = after(frames, &old);
            let mut heir = moved(&host, &new);
            host.replace_tree(&new);
            for stage in [&mut heir, &mut host] {
                tick(stage, 20);
                assert_eq!(story(stage), told);
            }
        }
    }
}

#[test]
fn a_new_name_for_the_sequence_makes_its_agents_misfits() {
    let quest = |name, order: [&'static str; 2]| {
        Tree::new("quest", sequence(order.map(|step| pause(step, 5))).named(name))
    };
    let saved = through_bytes(&after(2, &quest("errand", ["a", "b"])).0);
    let refusal = Stage::restore(&saved, [&quest("errand 2", ["b", "a"])]).unwrap_err();
    assert!(matches!(refusal, RestoreError::NodeGone { .. }));
}

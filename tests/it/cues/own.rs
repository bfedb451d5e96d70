//! Cues that leaves set for themselves.

use arborway::Ending;

use super::*;

#[test]
fn a_routine_changes_its_cue_and_each_ends_with_its_wait() {
    let combo = routine("combo", async |r: Routine<()>| {
        for (pose, length) in [(Raise, 2), (Swing, 1), (Swing, 3)] {
            r.set_cue(&POSE, pose)?;
            r.wait(FRAME * length).await?;
        }
        Ok(())
    });
    let told = story(sequence((combo, idle())), 9);
    assert_eq!(told, "0: Raise 0..2, 2: Swing 2..3, 3: Swing 3..6, 6:");
}

#[test]
fn an_action_that_starts_again_passes_its_earlier_cues_with_no_blink() {
    let blow = action("blow", async |cx: Cx<()>| {
        cx.set_cue(&POSE, Raise);
        cx.wait_named("raise", FRAME * 2).await?;
        cx.set_cue(&POSE, Swing);
        cx.wait_named("swing", FRAME * 3).await
    });
    assert_eq!(story(forever(blow), 7), "0: Raise 0..2, 2: Swing 2..5, 5: Raise 5..7");
}

#[test]
fn a_move_tells_a_second_wait_under_one_cue_from_a_second_lap() {
    let two_waits = action("two waits", async |cx: Cx<()>| {
        cx.set_cue(&POSE, Swing);
        cx.wait_named("first", FRAME * 2).await?;
        cx.wait_named("second", FRAME * 2).await
    });
    assert_eq!(story(two_waits, 4), "0: Swing 0..2, 2: Swing 0..4");
    let laps = action("laps", async |cx: Cx<()>| {
        loop {
            cx.set_cue_for(&POSE, Swing, FRAME * 9);
            cx.wait_named("lap", FRAME * 2).await?;
        }
    });
    assert_eq!(story(laps, 4), "0: Swing 0..9, 2: Swing 2..11");
}

#[test]
fn the_same_value_is_a_new_run_only_after_a_sleep() {
    let swings = action("swings", async |cx: Cx<()>| {
        loop {
            cx.set_cue(&POSE, Swing);
            cx.wait(FRAME * 2).await?;
        }
    });
    assert_eq!(Client::of(swings).play(5).story(), "0: Swing 0.., 2: Swing 2.., 4: Swing 4..");

    let walk = action("walk", async |cx: Cx<()>| {
        loop {
            cx.set_cue(&POSE, if cx.frame() < 3 { Walk } else { Rest });
            cx.next_frame().await?;
        }
    });
    assert_eq!(story(walk, 6), "0: Walk 0.., 3: Rest 3..");
}

#[test]
fn a_given_length_is_the_end_and_a_repeat_after_it_is_a_new_run() {
    let hammer = step("hammer", |_: &mut (), _, _: Step| {
        CX.set_cue_for(&POSE, Swing, FRAME * 2);
        Progress::Running
    });
    assert_eq!(story(hammer, 5), "0: Swing 0..2, 2: Swing 2..4, 4: Swing 4..6");

    let brew = routine("brew", async |r: Routine<()>| {
        r.set_cue_for(&POSE, Rest, FRAME * 2)?;
        r.wait(FRAME).await?;
        r.wait(FRAME * 3).await
    });
    assert_eq!(story(brew, 6), "0: Rest 0..2, 4:");
}

#[test]
fn it_takes_the_place_of_the_leafs_built_cue_and_of_no_other() {
    let cast = routine("cast", async |r: Routine<()>| {
        r.wait(FRAME).await?;
        r.set_cue(&POSE, Swing)?;
        r.wait(FRAME).await
    });
    let fight = sequence((cast.cue(&POSE, Raise).timeout(FRAME * 9), idle())).cue(&POSE, Walk);
    assert_eq!(story(fight, 4), "0: Walk 0.. Raise 0..1, 1: Walk 0.. Swing 1..2, 2: Walk 0..");
}

#[test]
fn a_cleanup_can_change_it() {
    let cast = routine("cast", async |r: Routine<()>| {
        r.set_cue(&POSE, Raise)?;
        let chanted = r.wait(FRAME * 9).await;
        r.set_cue(&POSE, Rest)?;
        r.wait(FRAME * 2).await.and(chanted)
    });
    let told = story(selector((cast.timeout(FRAME * 2), idle())), 6);
    assert_eq!(told, "0: Raise 0..9, 2: Rest 2..4, 4:");
}

#[test]
fn a_routines_trees_and_a_decorator_of_the_games_own_show_theirs() {
    let rest = action("rest", async |cx: Cx<()>| {
        cx.set_cue(&POSE, Rest);
        cx.wait_named("rest", FRAME * 9).await
    });
    let errand = Tree::new("errand", sequence((frames(2).cue(&POSE, Walk), rest)));
    let quest = routine("quest", async move |r: Routine<()>| {
        tokio::select! { biased; ended = r.run(&errand) => ended, ended = r.wait(FRAME * 4) => ended }
    });
    assert_eq!(story(sequence((quest, idle())), 6), "0: Walk 0..2, 2: Rest 2..11, 4:");

    let proudly = frames(2).decorate("proudly", async |cx: Cx<()>, child: Child| {
        cx.set_cue(&POSE, Raise);
        child.run().await
    });
    assert_eq!(story(sequence((proudly, idle())), 4), "0: Raise 0.., 2:");
}

#[test]
fn a_cue_in_an_effect_is_a_loud_mistake() {
    let mut client = Client::of(effect("hit", |_: &mut (), _| CX.set_cue(&POSE, Swing)));
    let (_, exit) = client.play(1).stage.drain_exits().next().unwrap();
    assert_eq!(exit.ending, Ending::Panicked);
    assert!(exit.error.unwrap().to_string().contains("the cue `pose` would never be shown"));
}

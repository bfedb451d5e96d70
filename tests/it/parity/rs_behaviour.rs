//! RSBehaviour, and NPBehave, from which it comes.

use std::collections::BTreeSet;
use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

const AMMO: Key<u32> = Key::new("ammo");
const FOES: Key<u32> = Key::new("foes");

#[test]
fn a_single_frame_action_always_succeeds_or_may_fail() {
    let spend = || {
        effect("spend", |coins: &mut u32, _| {
            coins.checked_sub(1).map(|left| *coins = left).is_some()
        })
    };
    scene(sequence((count("earn"), spend(), spend())))
        .expect("earn@0, spend@0, spend@0 => failed@0");
}

#[test]
fn a_multi_frame_action_is_told_start_update_or_cancel() {
    let open = step("open", |told: &mut String, _, step: Step| {
        told.push(if step.is_start { 'S' } else { 'U' });
        match told.len() {
            ..3 => Progress::Blocked,
            6 => Progress::Done(Err(Halt::Failed)),
            _ => Progress::Running,
        }
    });
    let open = open.on_cancel(|told, _, _| {
        told.push('C');
        if told.ends_with("CC") { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let mut trial = Trial::new(open.clone(), String::new());
    assert_eq!((trial.finish(), &**trial.agent()), (Err(Halt::Failed), "SSSUUU"));

    let mut trial = Trial::new(open, String::new());
    trial.ticks(3).migrate().tick().request_stop();
    assert_eq!((trial.finish(), &**trial.agent()), (Err(Halt::Stopped), "SSSUCC"));
}

#[test]
fn waits_are_constant_from_a_key_from_a_function_varied_or_endless() {
    const NAP: Key<Duration> = Key::new("nap");
    let root = sequence((
        wait(FRAME),
        wait_from(&NAP),
        wait_with(|_: &u32, _| FRAME * frame() as u32),
        idle(),
    ));
    scene(root)
        .set(1, &NAP, FRAME * 2)
        .stop(9)
        .expect("wait@0..1, wait@1..3, wait@3..6, idle@6..9! => stopped@9");
    scene(wait_from(&NAP)).expect("wait@0 => failed@0");

    let (mut stage, tree) = (Stage::new(), Tree::new("napper", wait(FRAME * 5).jitter(FRAME * 2)));
    (0..200).for_each(|_| _ = stage.spawn(&tree, ()));
    let has_exits = |_: &u32| {
        stage.tick(&mut (), FRAME);
        stage.drain_exits().len() > 0
    };
    assert_eq!((0..10).filter(has_exits).collect::<Vec<_>>(), [4, 5, 6, 7]);
}

#[test]
fn a_condition_decorator_is_polled_at_an_interval_and_has_a_stop_rule() {
    let flee = guard(during(1..6), long("flee")).every(FRAME * 4).stops(Stops::BothAndRestart);
    scene(selector((flee, long("graze")))).expect("graze@0..4!, flee@4..8!, graze@8..");
}

#[test]
fn a_cooldown_and_its_options() {
    let cooling = |child: Branch| child.cooldown(FRAME * 5);
    let twice = |node| scene(Decorate::repeat(node, 2).despite_failure());
    twice(cooling(succeeds("hit", 2))).expect("hit@0..2, hit@5..7 => ok@7");
    twice(cooling(succeeds("hit", 2)).after_child()).expect("hit@0..2, hit@7..9 => ok@9");
    twice(cooling(fails("miss", 2))).expect("miss@0..2, miss@5..7 => ok@7");
    twice(cooling(fails("miss", 2)).reset_on_failure()).expect("miss@0..2, miss@2..4 => ok@4");
    scene(cooling(succeeds("hit", 2)).fail_while_cooling().repeat(2))
        .expect("hit@0..2 => failed@2");
}

#[test]
fn a_cooldown_outlives_a_stop() {
    let root = reactive_selector([
        guard(during(2..3), long("dodge")).boxed(),
        long("cast").cooldown(FRAME * 9).boxed(),
    ]);
    scene(forever(root)).expect("cast@0..2!, dodge@2..3!, cast@9..");
}

#[test]
fn a_minimum_time_holds_a_success_and_optionally_a_failure() {
    scene(succeeds("a", 1).at_least(FRAME * 4)).expect("a@0..1 => ok@4");
    scene(succeeds("a", 6).at_least(FRAME * 4)).expect("a@0..6 => ok@6");
    scene(fails("a", 1).at_least(FRAME * 4)).expect("a@0..1 => failed@1");
    scene(fails("a", 1).at_least(FRAME * 4).hold_failure()).expect("a@0..1 => failed@4");
}

#[test]
fn a_time_limit_fails_at_the_limit_or_after_the_child() {
    scene(succeeds("a", 6).timeout(FRAME * 4)).expect("a@0..4! => failed@4");
    scene(succeeds("a", 6).timeout(FRAME * 4).let_finish()).expect("a@0..6 => failed@6");
    scene(succeeds("a", 3).timeout(FRAME * 4).let_finish()).expect("a@0..3 => ok@3");
}

#[test]
fn inverter_result_override_and_random() {
    for (child, inverted) in [(succeeds("a", 1), "failed"), (fails("a", 1), "ok")] {
        scene(child.clone().invert()).expect(&format!("a@0..1 => {inverted}@1"));
        scene(child.clone().force_success()).expect("a@0..1 => ok@1");
        scene(child.force_failure()).expect("a@0..1 => failed@1");
    }
    let barks = |chance| *Trial::new(forever(count("bark").chance(chance)), 0).ticks(1000).agent();
    assert_eq!((barks(0.0), barks(1.0)), (0, 1000));
    assert!((250..350).contains(&barks(0.3)));
}

#[test]
fn repeater_and_repeat_until() {
    scene(succeeds("a", 2).repeat(2)).expect("a@0..2, a@2..4 => ok@4");
    scene(succeeds("a", 8).repeat(None)).expect("a@0..8, a@8..16, a@16..");
    scene(long("a").repeat(0)).expect("=> ok@0");
    scene(fails("a", 2).repeat(None)).expect("a@0..2 => failed@2");
    scene(fails("a", 2).repeat(2).despite_failure()).expect("a@0..2, a@2..4 => ok@4");
    scene(succeeds("a", 2).repeat_until(during(3..))).expect("a@0..2, a@2..4 => ok@4");
}

#[test]
fn a_service_runs_before_the_child_and_then_on_each_frame_or_interval() {
    let serviced = |service| succeeds("a", 5).service(service);
    assert_eq!(scene(serviced(count("scan"))).play().agent, 6);
    scene(serviced(count("scan")).every(FRAME * 2))
        .expect("scan@0, a@0..5, scan@2, scan@4 => ok@5");
    scene(serviced(succeeds("scan", 2)).every(FRAME * 3))
        .expect("scan@0..2, a@2..7, scan@3..5, scan@6..7! => ok@7");
}

#[test]
fn wait_for_condition_on_a_predicate_or_on_keys() {
    scene(wait_until(during(3..))).expect("wait_until@0..3 => ok@3");
    scene(wait_until(during(3..)).every(FRAME * 5)).expect("wait_until@0..5 => ok@5");
    scene(wait_until(AMMO.is_above(1)))
        .set(2, &AMMO, 1)
        .set(4, &AMMO, 2)
        .expect("wait_until@0..4 => ok@4");
}

#[test]
fn a_blackboard_is_shared_between_trees_and_has_parents_and_observers() {
    let army = SharedBoard::new("army");
    let squad = army.child("squad");
    army.set(&FOES, 0);
    let mut foes = army.observe(&FOES);
    let mut stage = Stage::new();
    for tree in [Tree::new("scout", FOES.set_to(3)), Tree::new("archer", wait_until(FOES.is(3)))] {
        let id = stage.spawn(&tree, ());
        stage.share_board(id, &squad).unwrap();
    }
    stage.tick(&mut (), FRAME);
    assert!(stage.is_empty() && foes.refresh());
    assert_eq!(foes.value(), Some(&3));
}

#[test]
fn blackboard_conditions_are_false_on_a_missing_key_except_not_set() {
    // Whether each holds while the key is missing, and then at 4, 5 and 6.
    for (test, expected) in [
        (AMMO.is_set(), "-yyy"),
        (AMMO.is_not_set(), "y---"),
        (AMMO.is(5), "--y-"),
        (AMMO.is_not(5), "-y-y"),
        (AMMO.is_below(5), "-y--"),
        (AMMO.is_at_most(5), "-yy-"),
        (AMMO.is_above(5), "---y"),
        (AMMO.is_at_least(5), "--yy"),
        (AMMO.matches(|ammo| ammo % 2 == 0), "-y-y"),
    ] {
        let holds = [None, Some(4), Some(5), Some(6)].map(|ammo| {
            let mut trial = Trial::new(test.clone(), ());
            ammo.into_iter().for_each(|ammo| _ = trial.set(&AMMO, ammo));
            if trial.finish().is_ok() { "y" } else { "-" }
        });
        assert_eq!(holds.concat(), expected, "{test:?}");
    }
}

#[test]
fn a_blackboard_query_has_all_six_stop_rules() {
    for (rule, line) in [
        (Stops::Nothing, "shoot@0..4, hide@4.."),
        (Stops::Own, "shoot@0..2!, hide@2.."),
        (Stops::Lower, "shoot@0..4, hide@4..6! => failed@6"),
        (Stops::Both, "shoot@0..2!, hide@2..6! => failed@6"),
        (Stops::LowerAndRestart, "shoot@0..4, hide@4..6!, shoot@6..10, hide@10.."),
        (Stops::BothAndRestart, "shoot@0..2!, hide@2..6!, shoot@6..10, hide@10.."),
    ] {
        let enough = query("enough", [&AMMO, &FOES], |board| board.get(&AMMO) >= board.get(&FOES));
        let root = selector((guard(enough, fails("shoot", 4)).stops(rule), long("hide")));
        scene(root).set(2, &FOES, 2).set(6, &AMMO, 2).expect(line);
    }
}

#[test]
fn shuffled_composites_run_each_child_once_in_any_order() {
    let names = ["a", "b", "c"];
    let roots = [
        random_sequence(names.map(|name| succeeds(name, 0))).boxed(),
        random_selector(names.map(|name| fails(name, 0))).boxed(),
    ];
    for root in roots {
        let ran = Trial::new(forever(root), 0).ticks(100).ran();
        let orders: BTreeSet<_> = ran.chunks(3).map(<[_]>::concat).collect();
        assert_eq!(Vec::from_iter(orders), ["abc", "acb", "bac", "bca", "cab", "cba"]);
    }
}

#[test]
fn parallels_end_on_one_or_all() {
    let children = || [fails("a", 1), succeeds("b", 2), succeeds("c", 3)];
    scene(race(children())).expect("a@0..1, b@0..1!, c@0..1! => failed@1");
    scene(race_ok(children())).expect("a@0..1, b@0..2, c@0..2! => ok@2");
    scene(try_join(children())).expect("a@0..1, b@0..1!, c@0..1! => failed@1");
    scene(join(children())).expect("a@0..1, b@0..2, c@0..3 => failed@3");
    scene(parallel(2, children())).expect("a@0..1, b@0..2, c@0..3 => ok@3");
    scene(parallel(1, children()).fail_at(1)).expect("a@0..1, b@0..1!, c@0..1! => failed@1");
}

#[test]
fn a_reactive_if_else_and_a_branch_for_each_value_of_an_enum() {
    let if_else =
        switch(|_: &u32, _| usize::from(frame() >= 3), [lingering("if", 1), long("else")]);
    scene(if_else).expect("if@0..4!, else@4..");

    #[derive(Clone, Copy)]
    enum Stance {
        Hold,
        Charge,
        Flee,
    }
    let stance = |_: &u32, _: &()| {
        [Stance::Flee, Stance::Hold, Stance::Charge][frame() as usize / 7] as usize
    };
    scene(switch(stance, ["hold", "charge", "flee"].map(long)))
        .expect("flee@0..7!, hold@7..14!, charge@14..");
}

fn quest() -> Branch {
    sequence([
        long("travel"),
        selector([lingering("sword", 1), long("fists")]).boxed(),
        long("return"),
    ])
    .boxed()
}

#[test]
fn any_node_can_be_started_asked_to_stop_or_forced_to_end() {
    let mut trial = Trial::new(quest(), 0);
    let (stage, id) = trial.tick().stage();
    stage.node(id, "sword").unwrap().start().unwrap();
    trial.tick().stage().0.node(id, "sword").unwrap().request_stop().unwrap();
    trial.tick().assert_running(["sword"]).tick().assert_running(["fists"]);
    trial.stage().0.node(id, "selector").unwrap().end(Ok(())).unwrap();
    trial.tick().assert_running(["return"]);
}

#[test]
fn a_client_mirrors_its_host_silently_and_can_take_over() {
    let mut client = Trial::new(sequence([count("pay"), succeeds("cast", 3), count("hit")]), 0);
    let (stage, id) = client.stage();
    stage.node(id, "cast").unwrap().silently().start().unwrap();
    client.ticks(9).assert_running(["cast"]);
    assert!(*client.agent() == 0 && client.events().iter().all(|event| event.silent));
    client.stage().0.resume(id).unwrap();
    assert_eq!((client.finish(), *client.agent()), (Ok(()), 1));
}

#[test]
fn a_pause_holds_timers_and_a_switch_waits_for_the_old_tree() {
    let mut trial = Trial::new(sequence((wait(FRAME * 3), lingering("work", 1))), 0);
    let (stage, id) = trial.tick().stage();
    stage.pause(id).unwrap();
    trial.ticks(50).stage().0.resume(id).unwrap();
    trial.ticks(2).assert_running(["wait"]).tick().assert_running(["work"]);
    trial.stage().0.switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
    trial.tick().assert_running(["work"]).tick().assert_running(["flee"]);
}

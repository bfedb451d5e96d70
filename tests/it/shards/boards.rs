//! Shared boards, between shards.

use arborway::xml::{Loader, Registry};

use super::*;

const TARGET: Key<u32> = Key::new("target");

fn squad_of(stage: &mut Logged) -> SharedBoard {
    let squad = SharedBoard::new("squad");
    squad.set(&TARGET, 0);
    for id in stage.agents().map(|(id, _)| id).collect::<Vec<_>>() {
        stage.shard_of_mut(id).share_board(id, &squad).unwrap();
    }
    squad
}

fn reader() -> Tree<u32, Log> {
    Tree::new("reader", forever(does(|cx| log(cx, cx.get(&TARGET)))))
}

#[test]
fn a_write_is_seen_at_once_in_its_shard_and_by_others_after_the_merge() {
    let (mut stage, _) = stage_of([&first(|cx| cx.set(&TARGET, 5)), &reader()]);
    stage.shards_mut()[0].spawn(&reader(), 2);
    stage.set_threads(1);
    let squad = squad_of(&mut stage);
    assert_eq!(tick(&mut stage), ["2: Some(5)", "1: Some(0)"]);
    assert_eq!(squad.get(&TARGET), Some(5));
    squad.set(&TARGET, 6);
    assert_eq!(tick(&mut stage), ["2: Some(6)", "1: Some(6)"]);
}

#[test]
fn the_last_shards_write_stands_even_if_it_changed_nothing_there() {
    let [five, zero] = [5, 0].map(|value| first(move |cx| cx.set(&TARGET, value)));
    let (mut stage, _) = stage_of([&five, &zero]);
    let squad = squad_of(&mut stage);
    tick(&mut stage);
    assert_eq!(squad.get(&TARGET), Some(0));
}

#[test]
fn removals_and_json_wait_for_the_merge_too() {
    let rewrite = first(|cx| {
        let squad = cx.board().parent().unwrap();
        squad.reset();
        squad.set_json("mood", &"grim".into()).unwrap();
        log(cx, squad.keys());
    });
    let look = first(|cx| log(cx, cx.board().parent().unwrap().keys()));
    let (mut stage, _) = stage_of([&rewrite, &look]);
    stage.set_threads(1);
    let squad = squad_of(&mut stage);
    assert_eq!(tick(&mut stage), [r#"0: ["mood"]"#, r#"1: ["target"]"#]);
    assert_eq!((squad.keys().len(), squad.get_json("mood")), (1, Some("grim".into())));
}

#[test]
fn updates_are_atomic_and_in_the_order_of_the_shards() {
    let draw = does(|cx| log(cx, cx.board().update(&TARGET, |n| n.unwrap() + 1)));
    let (draw, idler) = (Tree::new("draw", forever(draw)), Tree::new("idle", idle()));
    let (mut stage, _) = stage_of([&draw, &idler, &draw, &draw]);
    stage.shards_mut()[2].spawn(&draw, 4);
    let squad = squad_of(&mut stage);
    for drawn in (0..400).step_by(4) {
        let tickets = [0, 2, 4, 3].into_iter().zip(drawn + 1..);
        let expected: Vec<_> = tickets.map(|(agent, n)| format!("{agent}: {n}")).collect();
        assert_eq!((tick(&mut stage), squad.get(&TARGET)), (expected, Some(drawn + 4)));
    }
}

#[test]
fn a_guard_sleeps_through_equal_writes_and_wakes_as_it_would_see_the_change() {
    let writes = [0, 0, 1].map(|n| sequence((TARGET.set_to(n), wait(FRAME))));
    let sentry = Tree::new("sentry", sequence((wait_until(TARGET.is(1)), says("up"))));
    let (mut stage, _) = stage_of([&Tree::new("writer", sequence(writes)), &sentry]);
    stage.shards_mut()[0].spawn(&sentry, 2);
    squad_of(&mut stage);
    let frames = [(); 4].map(|()| (tick(&mut stage).concat(), stage.figures().polls));
    let expected = [("", 3), ("", 1), ("2: up", 2), ("1: up", 2)];
    assert_eq!(frames, expected.map(|(line, polls)| (line.to_owned(), polls)));
}

#[test]
fn a_file_that_waits_for_writes_notices_each_from_any_shard_once() {
    let file = r#"<root BTCPP_format="4"><BehaviorTree><Forever>
        <SkipUnlessUpdated entry="{target}"><Say/></SkipUnlessUpdated>
    </Forever></BehaviorTree></root>"#;
    let registry = Registry::new().leaf("Say", |_| says("news"));
    let listener = Loader::new(registry).load_str("listener.xml", file).unwrap().tree;
    let write = || TARGET.set_to(0);
    let writer = Tree::new("writer", sequence((write(), wait(FRAME * 3), write(), idle())));
    let (mut stage, _) = stage_of([&writer, &listener]);
    stage.shards_mut()[0].spawn(&listener, 2);
    squad_of(&mut stage);
    let frames = [(); 6].map(|()| tick(&mut stage).join(", "));
    assert_eq!(frames, ["2: news, 1: news", "1: news", "", "2: news", "1: news", ""]);
}

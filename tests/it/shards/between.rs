//! Ids, and what agents in different shards can do to each other.

use std::sync::mpsc;

use arborway::observe::{Census, Observer};
use arborway::{EventKind, Mailbox, SendError};

use super::*;

const PING: Topic<u32> = Topic::new("ping");

/// The id of the first agent in a shard.
fn first_in(shard: usize) -> AgentId {
    let mut stage = Logged::new(shard + 1);
    stage.shards_mut()[shard].spawn(&Tree::new("idle", idle()), 0)
}

#[test]
fn agents_are_spread_evenly_and_their_ids_sort_by_shard() {
    let (mut stage, tree) = (Logged::new(3), Tree::new("idle", idle()));
    let mut ids: Vec<_> = (0..5).map(|n| stage.spawn(&tree, n)).collect();
    assert_eq!(ids.iter().map(|id| id.shard()).collect::<Vec<_>>(), [0, 1, 2, 0, 1]);
    ids.sort();
    assert_eq!(ids, stage.agents().map(|(id, _)| id).collect::<Vec<_>>());
    let shown: Vec<_> = ids.iter().map(AgentId::to_string).collect();
    assert_eq!(shown, ["0v0", "1v0", "1:0v0", "1:1v0", "2:0v0"]);

    assert_eq!((stage.agent(ids[2]), stage.shards()[0].agent(ids[2])), (Some(&1), None));
    assert!(stage.shard_of_mut(first_in(3)).force_stop(first_in(3)).is_err());
    stage.shard_of_mut(ids[2]).force_stop(ids[2]).unwrap();
    stage.flush(&Arc::new(()));
    assert_eq!(stage.drain_exits().map(|(id, _)| id).collect::<Vec<_>>(), [ids[2]]);
    assert_eq!(stage.spawn(&tree, 9).to_string(), "1:0v1");
}

#[test]
fn the_number_of_shards_is_kept_in_range() {
    assert_eq!([0, 1000].map(|shards| Logged::new(shards).shards().len()), [1, 256]);
    assert_eq!(first_in(255).to_string(), "255:0v0");
}

#[test]
#[should_panic = "shard 0 was replaced"]
fn swapped_shards_are_refused() {
    let mut stage = Logged::new(2);
    stage.shards_mut().swap(0, 1);
    tick(&mut stage);
}

#[test]
fn messages_cross_at_the_merge_in_the_order_of_their_shards() {
    let send = first(|cx| cx.send(first_in(1), &PING, cx.with(|n, _| *n)).unwrap());
    let hear = on_event(&PING, |_: &mut u32, log: &mut Log, n| log.push_command(n.to_string()));
    let (mut stage, _) = stage_of([&send, &Tree::new("hear", forever(hear)), &send]);
    assert_eq!(tick(&mut stage), NOTHING);
    assert_eq!([tick(&mut stage), tick(&mut stage)].concat(), ["0", "2"]);
}

#[test]
fn a_message_that_cannot_cross_is_dropped_and_one_for_no_shard_comes_back() {
    let flood = first(|cx| {
        (0..100).for_each(|n| cx.send(first_in(1), &PING, n).unwrap());
        assert_eq!(cx.send(first_in(2), &PING, 7), Err(SendError::Gone(7)));
    });
    let count = does(|cx| log(cx, std::iter::from_fn(|| cx.try_receive(&PING).unwrap()).count()));
    let (mut stage, _) = stage_of([&flood, &Tree::new("count", sequence((wait(FRAME), count)))]);
    assert_eq!((tick(&mut stage), stage.len()), (vec![], 2));
    assert_eq!(tick(&mut stage), [format!("1: {}", Mailbox::CAPACITY)]);
}

#[test]
fn peeking_stays_within_a_shard() {
    let peek = first(|cx| log(cx, [0, 1].map(|shard| cx.peek(first_in(shard), |n| *n))));
    let (mut stage, _) = stage_of([&peek, &peek]);
    assert_eq!(tick(&mut stage), ["0: [Some(0), None]", "1: [None, Some(1)]"]);
}

#[test]
fn a_stop_crosses_at_the_merge_and_so_does_the_exit() {
    let avenge = action("avenge", async |cx: Cx<u32, Log>| {
        cx.request_stop(first_in(0));
        log(cx, cx.exit_of(first_in(0)).await?);
        log(cx, cx.exit_of(first_in(0)).await?);
        Ok(())
    });
    let (mut stage, _) = stage_of([&Tree::new("idle", idle()), &Tree::new("avenger", avenge)]);
    let frames = [(); 4].map(|()| (tick(&mut stage).concat(), stage.len()));
    let expected = [("", 2), ("", 1), ("1: Some(Err(Stopped))", 1), ("1: None", 0)];
    assert_eq!(frames, expected.map(|(line, len)| (line.to_owned(), len)));
}

#[test]
fn an_exit_in_the_tick_of_the_question_is_heard() {
    let watch = action("watch", async |cx: Cx<u32, Log>| {
        log(cx, cx.exit_of(first_in(0)).await?);
        Ok(())
    });
    let (mut stage, _) = stage_of([&Tree::new("fail", fail()), &Tree::new("watch", watch)]);
    assert_eq!([tick(&mut stage), tick(&mut stage)].concat(), ["1: Some(Err(Failed))"]);
}

#[test]
fn a_pool_gives_its_places_at_the_merge() {
    let pool = Pool::new(1);
    let visit = || sequence((says("in"), wait(FRAME))).limit(&pool);
    let patient = Tree::new("patient", visit());
    let hasty = Tree::new("hasty", selector((visit().fail_when_full(), says("refused"))));
    let (mut stage, _) = stage_of([&patient, &hasty, &patient]);
    let frames = [(); 5].map(|()| (tick(&mut stage).join(", "), pool.taken()));
    let expected = [("", 1), ("0: in, 1: refused", 1), ("", 1), ("2: in", 1), ("", 0)];
    assert_eq!(frames, expected.map(|(line, taken)| (line.to_owned(), taken)));
}

#[test]
fn a_place_that_is_given_up_before_it_is_granted_is_not_lost() {
    let pool = Pool::new(1);
    let fickle = Tree::new("fickle", race((idle().limit(&pool), succeed())));
    let (mut stage, _) = stage_of([&fickle, &fickle]);
    tick(&mut stage);
    assert_eq!((stage.len(), pool.taken()), (0, 0));
}

#[test]
fn an_observer_hears_the_shards_in_order_and_can_pause() {
    let tree = Tree::new("talker", forever(says("hello")));
    let (mut stage, ids) = stage_of([&tree; 3]);
    let (tell, heard) = mpsc::channel();
    let observer = Observer::pausing(move |event| {
        if event.kind == EventKind::Started && event.node.is_leaf() {
            tell.send(event.agent).unwrap();
        }
        event.agent == ids[2] && event.kind == EventKind::Started
    });
    let observer = stage.add_observer(observer.of([ids[2], ids[0]]));
    tick(&mut stage);
    assert!(stage.remove_observer(observer) && !stage.remove_observer(observer));
    assert_eq!(tick(&mut stage), ["0: hello", "1: hello"]);
    assert_eq!(Vec::from_iter(heard), [ids[0], ids[2]]);
}

#[test]
fn figures_and_a_census_cover_every_shard() {
    let (mut stage, tree) = (Logged::new(3), Tree::new("idle", idle()));
    let mut ids: Vec<_> = (0..7).map(|n| stage.spawn(&tree, n)).collect();
    ids.sort();
    tick(&mut stage);
    assert_eq!((stage.figures().agents, stage.figures().polls), (7, 7));

    let (mut census, mut slices) = (Census::after(ids[3]), 0);
    while !census.is_complete() {
        stage.advance_census(&mut census, 2);
        slices += 1;
    }
    assert_eq!((census.first_in(&tree.root()), slices), (&ids[4..], 2));
}

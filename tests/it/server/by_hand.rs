//! Driving one node by its path, loudly or silently.

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{ControlError, NodeControl};

use super::Server;
use crate::scene::*;

fn quest() -> Server {
    let fight = selector([lingering("sword", 2).finally(count("sheathe")).boxed(), long("fists")]);
    Server::new(sequence([lingering("travel", 1), fight.named("fight").boxed(), long("return")]))
}

impl Server {
    pub(super) fn node(&mut self, frame: u64, path: &str) -> NodeControl<'_, u32, ()> {
        let id = self.id;
        self.up_to(frame).node(id, path).unwrap()
    }

    fn running(&self) -> String {
        self.stage.running(self.id).pop().unwrap().name().to_owned()
    }
}

#[test]
fn a_start_stops_the_tree_and_begins_at_the_node() {
    let mut server = quest();
    server.node(2, "fists").start().unwrap();
    server.node(5, "fists").end(Ok(())).unwrap();
    server.node(7, "fight").start().unwrap();
    server.expect("travel@0..3!, fists@3..5, return@5..7!, sword@7..");
}

#[test]
fn a_request_lets_the_node_wind_down_and_its_parent_reads_a_failure() {
    let mut server = quest();
    server.node(0, "sword").start().unwrap();
    server.node(2, "finally").request_stop().unwrap();
    server.node(3, "finally").request_stop().unwrap();
    server.expect("sword@0..4!, sheathe@4, fists@4..");
}

#[test]
fn an_end_drops_the_node_at_once_and_its_parent_carries_on_from_the_result() {
    for (outcome, next) in [(Ok(()), "return"), (Err(Halt::Failed), "fists")] {
        let mut server = quest();
        server.node(0, "sword").start().unwrap();
        server.node(2, "finally").end(outcome).unwrap();
        server.expect(&format!("sword@0..2!, {next}@2.."));
    }
}

#[test]
fn an_end_overrides_a_request() {
    let mut server = quest();
    server.node(0, "sword").start().unwrap();
    server.node(2, "fight").request_stop().unwrap();
    server.node(3, "fight").end(Ok(())).unwrap();
    server.expect("sword@0..3!, return@3..");
}

#[test]
fn ending_the_root_ends_the_agent_and_an_error_names_the_node() {
    let mut server = quest();
    server.node(2, "sequence").end(Ok(())).unwrap();
    server.up_to(3);
    assert_eq!(server.exits(), [(0, Ok(()))]);

    let mut server = quest();
    server.node(2, "travel").end(Err(Halt::Error)).unwrap();
    let (_, exit) = server.up_to(3).drain_exits().next().unwrap();
    assert_eq!(exit.error.unwrap().node().name(), "travel");
}

#[test]
fn an_order_reaches_a_sleeping_node_under_any_parent() {
    let own = async |_: Cx<u32>, children: Handles| children.run(0).await;
    let target = || idle().named("target").boxed();
    let mut wide = vec![idle().boxed(); 200];
    wide[150] = target();
    let parents = [
        race(wide).boxed(),
        race([idle().boxed(), target()]).boxed(),
        composite("mine", [target()], own).boxed(),
        guard(Key::<bool>::new("off").is_not_set(), target()).boxed(),
        random_sequence([target()]).boxed(),
        utility(|_: &u32, _| [0.0], [target()]).boxed(),
        target().uninterruptible().timeout(FRAME * 99).boxed(),
    ];
    for parent in parents {
        for (is_request, outcome) in [(false, Ok(())), (true, Err(Halt::Failed))] {
            let mut server = Server::unobserved(parent.clone());
            let node = server.node(3, "target");
            if is_request { node.request_stop() } else { node.end(Ok(())) }.unwrap();
            server.up_to(4);
            assert_eq!(server.exits(), [(0, outcome)], "{parent:?}");
        }
    }
}

#[test]
fn a_loud_order_ends_a_pause() {
    let mut server = quest();
    let id = server.id;
    server.up_to(1).pause(id).unwrap();
    server.node(3, "travel").end(Ok(())).unwrap();
    server.expect("travel@0..3, sword@3..");
}

#[test]
fn silent_orders_run_no_user_code_until_the_agent_is_resumed() {
    let work = |name| {
        let run = async |cx: Cx<u32>| {
            cx.with(|calls, _| *calls += 1);
            cx.until_stopped(std::future::pending()).await
        };
        action(name, run).finally(count("tidy")).named(format!("do {name}")).boxed()
    };
    let mut server = Server::new(sequence(["a", "b", "c"].map(work)));
    let id = server.id;
    server.node(1, "b").silently().start().unwrap();
    assert_eq!(server.up_to(5).agent(id), Some(&1));
    assert!(server.running() == "b" && server.stage.is_paused(id));

    server.node(5, "do b").silently().end(Ok(())).unwrap();
    assert_eq!(server.up_to(9).agent(id), Some(&1));
    server.stage.resume(id).unwrap();
    assert_eq!(server.up_to(10).agent(id), Some(&2));
    assert_eq!(server.running(), "c");
}

#[test]
fn silent_orders_between_two_ticks_build_on_each_other() {
    let mut server = quest();
    let id = server.id;
    server.node(1, "sword").silently().start().unwrap();
    assert!(matches!(
        server.node(1, "travel").silently().end(Ok(())),
        Err(ControlError::NotRunning(_))
    ));
    server.node(1, "finally").silently().request_stop().unwrap();
    server.up_to(3).resume(id).unwrap();
    assert_eq!(server.up_to(4).agent(id), Some(&0));
    assert_eq!(server.running(), "fists");
}

#[test]
fn a_silent_start_undoes_the_orders_before_it_and_keeps_those_after_it() {
    for first_frame in [0, 2] {
        let mut server = quest();
        server.node(first_frame, "sword").silently().start().unwrap();
        server.node(first_frame, "fight").end(Ok(())).unwrap();
        server.stage.flush(&mut ());
        assert_eq!(server.running(), "return");
    }

    let mut server = quest();
    let id = server.id;
    server.node(2, "sequence").end(Ok(())).unwrap();
    server.node(2, "sword").silently().start().unwrap();
    server.stage.resume(id).unwrap();
    server.up_to(4);
    assert_eq!(server.running(), "sword");
}

#[test]
fn a_flush_begins_no_tree() {
    let mut server = Server::new(sequence([long("travel"), count("arrive")]));
    let id = server.id;
    server.node(0, "arrive").silently().start().unwrap();
    server.stage.resume(id).unwrap();
    server.stage.flush(&mut ());
    assert_eq!((server.running().as_str(), server.stage.agent(id)), ("arrive", Some(&0)));
    server.up_to(1);
    assert_eq!(server.exits(), [(1, Ok(()))]);
}

#[test]
fn a_start_takes_a_place_even_in_a_full_pool() {
    let pool = Pool::new(1);
    let mut server = Server::new(sequence((long("travel"), long("fight").limit(&pool))));
    server.stage.spawn(&Tree::new("holder", idle().limit(&pool)), 0);
    server.node(2, "fight").start().unwrap();
    server.up_to(3);
    assert_eq!((server.running().as_str(), pool.taken()), ("fight", 2));
}

#[test]
fn an_order_that_cannot_be_carried_out_is_refused_and_changes_nothing() {
    let mut server =
        Server::new(sequence((guard(during(..), lingering("a", 3)), long("b"), long("b"))));
    let id = server.id;
    assert!(matches!(server.up_to(1).node(id, "z"), Err(ControlError::Path(_))));
    assert!(matches!(server.stage.node(id, "b"), Err(ControlError::Path(_))));
    assert!(matches!(server.node(1, "b[0]").end(Ok(())), Err(ControlError::NotRunning(_))));
    assert!(matches!(server.node(1, "cue").start(), Err(ControlError::IsTest(_))));
    server.up_to(4).request_stop(id).unwrap();
    assert_eq!(server.node(5, "b[1]").start(), Err(ControlError::Stopping(id)));
    assert_eq!(server.node(5, "b[1]").silently().start(), Err(ControlError::Stopping(id)));
    server.expect("a@0..7!");
    assert!(matches!(server.stage.node(id, "a"), Err(ControlError::NoSuchAgent(_))));
}

#[test]
fn a_stop_from_outside_leaves_a_node_that_was_ended_by_hand_ended() {
    let mut server = quest();
    let id = server.id;
    server.node(2, "travel").end(Ok(())).unwrap();
    server.stage.request_stop(id).unwrap();
    server.expect("travel@0..2");
    assert_eq!(server.exits(), [(0, Err(Halt::Stopped))]);
}

//! Stops that were lost, doubled or overtaken.

use std::sync::{Arc, Mutex};

use arborway::Ending;
use arborway::prelude::*;
use tokio::time::sleep;

use crate::support::*;

#[test]
fn start_before_stop() {
    let flee = sequence(vec![flag(A), long("flee", 0)]).boxed();
    let scenario = Scenario::new(reactive_selector(vec![flee, long("patrol", 20)]));
    let record = scenario.at(5, Cue::Set(A, true)).play();
    record.tells("0 start patrol, 5 stop patrol, 25 clean patrol, 25 start flee");
}

#[test]
fn orphaned_outside_work() {
    /// Tells the server if it is dropped before the job is settled.
    struct Unsettled(Option<Arc<Mutex<Vec<&'static str>>>>);

    impl Drop for Unsettled {
        fn drop(&mut self) {
            self.0.iter().for_each(|server| server.lock().unwrap().push("abandon"));
        }
    }

    for (cue, end, heard) in [(Cue::RequestStop, 20, "cancel"), (Cue::ForceStop, 5, "abandon")] {
        let server = Arc::new(Mutex::new(Vec::new()));
        let link = Arc::clone(&server);
        let job = act("job", async move |cx| {
            link.lock().unwrap().push("job");
            let mut unsettled = Unsettled(Some(Arc::clone(&link)));
            cx.shield(sleep(FRAME * 20)).await;
            let result = cx.until_stopped(std::future::pending::<()>()).await;
            link.lock().unwrap().push("cancel");
            unsettled.0 = None;
            result
        });
        Scenario::new(job).at(5, cue).play().ends(end, STOPPED);
        // Once for each driver, observed and not.
        assert_eq!(*server.lock().unwrap(), ["job", heard].repeat(4));
    }
}

#[test]
fn lost_or_spurious_stop() {
    let fetch = reactive_sequence(vec![flag(A), ok("go", 5)]).boxed();
    let scenario = Scenario::new(selector(vec![fetch, said("sit")])).at(0, Cue::Set(A, true));
    scenario.play().tells("0 start go, 5 done go");
    scenario.at(2, Cue::Set(A, false)).play().tells("0 start go, 2 stop go, 2 clean go, 2 sit");
}

#[test]
fn lost_stop() {
    let (child, hour, pool) = (|| long("long", 1), FRAME * 360_000, Pool::new(1));
    let decorated = [
        child().invert().boxed(),
        child().force_success().boxed(),
        child().force_failure().boxed(),
        child().timeout(hour).boxed(),
        child().timeout(FRAME).let_finish().boxed(),
        child().at_least(hour).boxed(),
        child().cooldown(hour).boxed(),
        child().chance(1.0).boxed(),
        child().run_once().boxed(),
        child().repeat(3).boxed(),
        child().repeat_until_failure().boxed(),
        child().repeat_until(fail().boxed()).boxed(),
        child().retry(3).boxed(),
        child().run_while(|_, _| (), |_, _, ()| Progress::Running).boxed(),
        child().service(succeed().boxed()).boxed(),
        child().limit(&pool).boxed(),
        child().on_error(said("handler")).boxed(),
        child().grace(hour).boxed(),
        child().decorate("own", async |_, child| child.run().await).boxed(),
        forever(child()).boxed(),
        guard(A.is(false), child()).boxed(),
    ];
    for node in decorated {
        let record = Scenario::new(node).stop_at(3).play();
        record.tells("0 start long, 3 stop long, 4 clean long").ends(4, STOPPED);
    }
}

#[test]
fn double_cleanup() {
    let tidied = |name| long(name, 1).finally(long("tidy", 0)).boxed();
    let scenario = Scenario::new(join(vec![tidied("a"), long("b", 9)]));
    let record = scenario.stop_at(2).stop_at(4).at(6, Cue::ForceStop).play();
    record.tells(
        "0 start a, 0 start b, 2 stop a, 2 stop b, 3 clean a, 3 start tidy, 6 drop tidy, 6 drop b",
    );
}

#[test]
fn stale_state_after_stop() {
    // Recovery: when the main job fails, fix things and try again, twice at most.
    let attempt = selector(vec![ends("main", 1, FAILED), ok("fix", 2).force_failure().boxed()]);
    let recovery = guard(A.is(false), attempt.boxed().retry(2).boxed()).boxed();
    let twice = sequence(vec![wait_until(A.is(false)).boxed(), recovery]).boxed().retry(2);
    let record = Scenario::new(twice).at(5, Cue::Set(A, true)).at(10, Cue::Set(A, false)).play();
    assert_eq!(record.frames_of("stop fix"), [5]);
    assert_eq!(record.ends(16, FAILED).frames_of("start main"), [0, 3, 10, 13]);
}

#[test]
fn re_entrancy() {
    let quitter = |in_cleanup: fn(Cx<Npc>, AgentId)| {
        play(act("quitter", async move |cx| {
            cx.with(|_, _| cx.request_stop(cx.id()));
            note("asked");
            assert_eq!(cx.wait(FRAME * 9).await, STOPPED);
            in_cleanup(cx, cx.id());
            note("asked again");
            cx.wait(FRAME).await?;
            note("clean");
            Ok(())
        }))
    };
    quitter(Cx::request_stop).tells("0 asked, 0 asked again, 1 clean").by(Ending::Stopped);
    quitter(Cx::force_stop).tells("0 asked, 0 asked again").by(Ending::Forced);
}

#[test]
fn re_entrancy_by_replacing_ones_own_tree() {
    let (mut stage, npc) = (Stage::new(), Npc::default());
    let handle = stage.handle();
    let replace = act("replace", async move |cx| {
        let id = cx.id();
        let switch = |name| {
            let tree = Tree::new(name, said(name));
            handle.with(move |stage, _| stage.switch_tree(id, &tree).unwrap())
        };
        assert!(cx.until_stopped(switch("second")).await.is_err());
        note("stop");
        switch("third").await.or_error()
    });
    stage.spawn(&Tree::new("first", replace), npc.clone());
    (0..4).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(npc.story(), "1 stop, 2 third");
}

#[test]
fn re_entrancy_by_agents_that_stop_each_other() {
    let duel = action("duel", async |cx: Cx<usize, Vec<AgentId>>| {
        let _ = cx.wait(FRAME).await;
        cx.request_stop(cx.with(|rival, ids| ids[*rival]));
        cx.wait(FRAME * 2).await
    });
    let (mut stage, tree) = (Stage::new(), Tree::new("duel", duel));
    let mut ids = vec![stage.spawn(&tree, 1), stage.spawn(&tree, 0)];
    (0..4).for_each(|_| stage.tick(&mut ids, FRAME));
    assert_eq!(
        stage.drain_exits().map(|(_, exit)| exit.ending).collect::<Vec<_>>(),
        [Ending::Stopped; 2]
    );
}

#[test]
fn deadline_race() {
    // The child is polled first: its last attempt's result stands, but a next attempt is stopped.
    let tries = |attempts| {
        ends("try", 5, FAILED).retry(attempts).boxed().timeout(FRAME * 10).ends_with(Ok(()))
    };
    play(tries(Some(2)))
        .tells("0 start try, 5 done try, 5 start try, 10 done try")
        .ends(10, FAILED);
    let endless = play(tries(None));
    assert_eq!(endless.ends(10, Ok(())).frames_of("stop try"), [10]);
}

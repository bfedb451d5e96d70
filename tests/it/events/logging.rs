use std::io::{Read, Seek};
use std::sync::Arc;

use arborway::prelude::*;
use arborway::testing::FRAME;
use tracing::{Level, info};

use super::tick;

/// The lines that `work` logs.
fn log_of(level: Level, work: impl FnOnce()) -> Vec<String> {
    let (mut file, mut text) = (Arc::new(tempfile::tempfile().unwrap()), String::new());
    let log = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    let log = log.with_max_level(level).with_writer(Arc::clone(&file)).finish();
    tracing::subscriber::with_default(log, work);
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text.lines().map(|line| line.trim().to_owned()).collect()
}

#[test]
fn a_leafs_own_lines_carry_the_traced_agent_and_the_node() {
    let ready = condition("ready", |(), _| {
        info!("test");
        true
    });
    let walk = step("walk", |_, _, _: Step| {
        info!("step");
        Progress::Done(Ok(()))
    });
    let cast = action("cast", async |cx: Cx<()>| {
        info!("async");
        let waited = cx.wait(FRAME * 9).await;
        info!("cleanup");
        waited
    });
    let shout = effect("shout", |(), _| info!("instant"));
    let leaves = [guard(ready, shout).named("g").boxed(), walk.boxed(), cast.boxed()];
    let (tree, mut stage) = (Tree::new("mage", sequence(leaves)), Stage::new());
    let [traced, _] = [(); 2].map(|()| stage.spawn(&tree, ()));
    stage.set_traced(traced, true).unwrap();

    let lines = log_of(Level::INFO, || {
        tick(&mut stage, 1);
        stage.request_stop(traced).unwrap();
        tick(&mut stage, 1);
        info!("outside");
    });
    let within = |node, text| format!(r#"node{{agent=0v0 node="mage/sequence/{node}"}}: {text}"#);
    let own = [("g/ready", "test"), ("g/shout", "instant"), ("walk", "step"), ("cast", "async")];
    let mut expected = Vec::from(own.map(|(node, text)| within(node, text)));
    expected.extend(["test", "instant", "step", "async"].map(String::from));
    expected.extend([within("cast", "cleanup"), "outside".into()]);
    assert_eq!(lines, expected);
}

#[test]
fn events_are_logged_until_tracing_is_switched_off() {
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("nap", wait(FRAME)), ());
    stage.set_traced(id, true).unwrap();
    let lines = log_of(Level::DEBUG, || {
        tick(&mut stage, 1);
        stage.set_traced(id, false).unwrap();
        tick(&mut stage, 1);
    });
    let fields = r#"agent=0v0 node="nap/wait" frame=0 silent=false"#;
    assert_eq!(lines, [format!("started {fields}"), format!("is the running leaf {fields}")]);
    assert!(stage.is_empty());
}

#[test]
fn a_panic_leaves_no_span_entered() {
    let tree = Tree::new("faulty", condition("boom", |(), _| panic!("boom")));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let lines = log_of(Level::INFO, || {
        assert_eq!(runtime.block_on(tree.run(()).traced()).outcome, Err(Halt::Error));
        info!("outside");
    });
    assert_eq!(lines, ["outside"]);
}

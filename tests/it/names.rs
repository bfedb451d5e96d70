//! Each public name has one meaning, and the names that they replace still work.

use std::sync::mpsc;

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::{FRAME, Trial, stand_in};
use arborway::{AgentChange, EventKind, Replica};

#[test]
fn a_pause_and_a_move_are_told_apart() {
    let (tree, (sender, changes)) = (Tree::new("wolf", idle()), mpsc::channel());
    let observed = |mut stage: Stage<()>| {
        let sender = sender.clone();
        stage.add_observer(Observer::new(move |event| {
            event
                .agent_change()
                .inspect(|&change| sender.send((change, event.kind.clone())).unwrap());
        }));
        stage
    };
    let mut stage = observed(Stage::new());
    let id = stage.spawn(&tree, ());
    stage.run_one_frame(id).unwrap();
    stage.tick(&mut (), FRAME);
    stage.resume(id).unwrap();
    stage.tick(&mut (), FRAME);
    let snapshot = stage.snapshot().unwrap();
    stage.suspend_all();
    stage.flush(&mut ());
    observed(Stage::restore(&snapshot, [&tree]).unwrap()).tick(&mut (), FRAME);

    let (new, old): (Vec<_>, Vec<_>) = changes.try_iter().unzip();
    use AgentChange::{Paused, Restored, Resumed, Suspended};
    assert_eq!(new, [Paused, Resumed, Suspended, Restored]);
    assert_eq!(
        old,
        [EventKind::Suspended, EventKind::Resumed, EventKind::Suspended, EventKind::Resumed]
    );
}

#[test]
fn the_earlier_names_do_what_the_present_ones_do() {
    let day = forever(sequence((stand_in("unpack").once(), stand_in("trade"))));
    Trial::new(day, ()).step().steps(2).assert_ran(["unpack", "trade", "trade", "trade"]);

    let wait = action("wait", async |cx: Cx<bool>| {
        cx.with(|was_restored, _| *was_restored = cx.is_resumed());
        cx.wait(FRAME * 9).await
    });
    let (tree, mut stage) = (Tree::new("wolf", wait), Stage::new());
    let id = stage.spawn(&Tree::new("cub", idle()), false);
    stage.switch(id, &tree).unwrap();
    stage.step(id).unwrap();
    stage.tick(&mut (), FRAME);
    assert!(stage.is_paused(id) && stage.running(id)[0].name() == "wait");

    let snapshot = stage.snapshot().unwrap();
    let mut heir = Replica::new(snapshot.clone()).wake([&tree]).unwrap();
    let twin = Restore::new(&snapshot, [&tree]).import_into(&mut heir).unwrap()[&id];
    heir.resume(twin).unwrap();
    heir.tick(&mut (), FRAME);
    assert_eq!([id, twin].map(|id| heir.agent(id)), [Some(&false), Some(&true)]);
    assert!(tree.resume(&snapshot).is_ok());
}

//! The stage that the golden files hold, which the fuzzers start from too.

use std::collections::BTreeMap;
use std::pin::Pin;

use arborway::Restore;
use arborway::observe::Observer;
use futures::FutureExt;

use super::code::{self, OWN, SHARED, WORDS};
use super::*;

/// The tree of each agent in the order of their ids, and its diary by frame 20.
pub(crate) fn parts() -> Vec<(Tree<Diary>, &'static str)> {
    let code = code::parts().into_iter().map(|(name, root, diary)| (Tree::new(name, root), diary));
    files::parts().chain(code).collect()
}

/// The trees of the parts, and then those of adds and of the errand.
pub(crate) fn trees() -> Vec<Tree<Diary>> {
    let errand = Tree::new("errand", sequence([pause("go", 4), say("errand")]));
    parts().into_iter().map(|(tree, _)| tree).chain([code::add(), errand]).collect()
}

/// The stage after three frames, and the script that has sent an agent on an errand.
pub(crate) fn stage() -> (Stage<Diary>, Pin<Box<impl Future>>) {
    let (mut stage, mut trees) = (Stage::with_seed(7), trees());
    let [immigrant, _add, errand]: [_; 3] = trees.split_off(trees.len() - 3).try_into().unwrap();
    let ids: BTreeMap<_, _> =
        trees.iter().map(|tree| (tree.name(), stage.spawn(tree, Diary::new()))).collect();
    let abroad = through_bytes(&after(1, &immigrant).0);
    Restore::new(&abroad, [&immigrant]).add_to(&mut stage).unwrap();
    let squad = SharedBoard::new("zone").child("squad");
    squad.parent().unwrap().set(&SHARED, "ours".into());
    stage.share_board(ids["boards"], &squad).unwrap();
    stage.board(ids["boards"]).unwrap().set(&OWN, 1);
    stage.set_interval(ids["interval"], FRAME * 3).unwrap();
    stage.set_epoch(5);
    stage.add_observer(Observer::new(|_| {}).nodes_only());
    tick(&mut stage, 1);

    let (handle, runner) = (stage.handle(), ids["on an errand"]);
    let mut script = Box::pin(async move { handle.run_on(runner, &errand).await });
    assert!(script.as_mut().now_or_never().is_none());
    stage.pause(ids["paused"]).unwrap();
    tick(&mut stage, 1);
    stage.request_stop(ids["stopping"]).unwrap();
    stage.node(ids["ended silently"], "idle").unwrap().silently().end(Ok(())).unwrap();
    tick(&mut stage, 1);

    for word in ["first", "second"] {
        stage.send(ids["mail"], &WORDS, word.into()).unwrap();
    }
    stage.request_stop_within(ids["hurried"], FRAME).unwrap();
    stage.node(ids["started"], "b").unwrap().start().unwrap();
    stage.node(ids["ended"], "idle").unwrap().end(Ok(())).unwrap();
    stage.node(ids["to end silently"], "idle").unwrap().silently().end(Ok(())).unwrap();
    stage.recheck(ids["rechecked"]).unwrap();
    (stage, script)
}

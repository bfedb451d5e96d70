//! Agents on trees that a restore was not given.

use arborway::{Restore, RestoreError};
use futures::FutureExt;
use futures::future::BoxFuture;

use super::*;

/// It says "open" only once in its life, and "work" whenever it starts.
fn smith() -> Tree<Diary> {
    Tree::new("smith", sequence([say("open").run_once().boxed(), say("work"), cast(99)]))
}

fn forge() -> Tree<Diary> {
    Tree::new("forge", sequence([say("forge"), cast(99)]))
}

/// A smith whom a script has asked, `frames` ago, to run the forge. It takes three to wind down.
fn sent(frames: u32) -> (Stage<Diary>, AgentId, BoxFuture<'static, ()>) {
    let (mut stage, id) = after(1, &smith());
    let handle = stage.handle();
    let mut script = async move { drop(handle.run_on(id, &forge()).await) }.boxed();
    assert!((&mut script).now_or_never().is_none());
    tick(&mut stage, frames);
    (stage, id, script)
}

fn since_the_move(stage: &Stage<Diary>, id: AgentId, trees: &[Tree<Diary>]) -> String {
    let mut heir = Stage::restore(&through_bytes(stage), trees).unwrap();
    heir.agent_mut(id).unwrap().clear();
    tick(&mut heir, 5);
    story(&mut heir)
}

#[test]
fn an_agent_on_a_scripts_tree_goes_home_with_its_memory() {
    let (stage, id, _script) = sent(6);
    assert_eq!(stage.tree(id).unwrap().name(), "forge");
    assert_eq!(since_the_move(&stage, id, &[smith()]), "7 work, 7 pay");
    assert_eq!(since_the_move(&stage, id, &[smith(), forge()]), "", "a tree that is given goes on");
}

#[test]
fn an_agent_on_its_way_to_a_scripts_tree_winds_down_and_starts_its_own() {
    let (stage, id, _script) = sent(1);
    assert_eq!(since_the_move(&stage, id, &[smith()]), "4 fizzle, 4 work, 4 pay");
}

#[test]
fn an_agent_on_its_way_back_from_a_scripts_tree_goes_where_it_was_told() {
    let (mut stage, id, script) = sent(6);
    drop(script);
    tick(&mut stage, 1);
    assert_eq!(since_the_move(&stage, id, &[smith()]), "8 work, 8 pay");

    let sleeper = Tree::new("sleeper", sequence([say("sleep"), idle().boxed()]));
    stage.switch_tree(id, &sleeper).unwrap();
    let trees = [smith(), sleeper];
    assert_eq!(since_the_move(&stage, id, &trees), "8 sleep");

    stage.request_stop(id).unwrap();
    let mut heir = Stage::restore(&through_bytes(&stage), &trees).unwrap();
    tick(&mut heir, 1);
    assert!(heir.is_empty());
}

#[test]
fn any_other_unknown_tree_is_a_misfit_that_waits_for_it() {
    let (mut host, id) = after(1, &forge());
    let other = host.spawn(&smith(), Diary::new());
    let (snapshot, smith, mut told) = (through_bytes(&host), smith(), Vec::new());
    let note = |_: &mut Diary, error: &RestoreError| told.push(error.to_string());
    let mut heir = Restore::new(&snapshot, [&smith]).restart_misfits(note).into_stage().unwrap();
    assert_eq!(told, ["agent 0v0 runs the tree `forge`, which was not given"]);
    tick(&mut heir, 9);
    assert_eq!(heir.running(id)[0].path(), "forge/missing tree");
    assert_eq!(heir.agent(other).unwrap().join(", "), "1 open, 1 work, 1 pay");

    let (snapshot, forge) = (through_bytes(&heir), forge());
    let restore = Restore::new(&snapshot, [&smith, &forge]).restart_misfits(|_, _| {});
    let rolled_back = restore.into_stage().unwrap();
    heir.replace_tree(&forge);
    for mut stage in [heir, rolled_back] {
        tick(&mut stage, 1);
        assert_eq!(story(&mut stage), "0 forge, 0 pay, 10 forge, 10 pay");
    }
}

#[test]
fn a_tree_to_switch_or_return_to_counts_too() {
    let (mut switching, id) = after(1, &forge());
    switching.switch_tree(id, &smith()).unwrap();
    for stage in [switching, sent(6).0] {
        let refusal = Stage::restore(&through_bytes(&stage), [&forge()]).unwrap_err();
        assert!(matches!(refusal, RestoreError::UnknownTree { tree, .. } if tree == "smith"));
    }
}

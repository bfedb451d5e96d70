//! A branch for one agent or world type, in a tree for another.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Default, Serialize, Deserialize)]
struct Wolf {
    bites: u32,
    is_hurt: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Npc {
    left: Wolf,
    right: Wolf,
}

#[derive(Default)]
struct Land {
    noise: u32,
}

fn left(npc: &mut Npc) -> &mut Wolf {
    &mut npc.left
}

fn right(npc: &mut Npc) -> &mut Wolf {
    &mut npc.right
}

fn bite() -> impl Behavior<Wolf> {
    step("bite", |wolf: &mut Wolf, _, _: Step<'_>| {
        wolf.bites += 1;
        Progress::Running
    })
}

fn bites<W>(trial: &Trial<Npc, W>) -> [u32; 2] {
    [trial.agent().left.bites, trial.agent().right.bites]
}

#[test]
fn two_branches_of_one_type_each_have_their_own_part() {
    let hunt = || guard(condition("well", |wolf: &Wolf, _| !wolf.is_hurt), bite());
    let both = join((hunt().project_agent(left), hunt().project_agent(right)));
    let mut trial = Trial::new(both, Npc::default());
    trial.ticks(3).migrate().ticks(2).agent_mut().left.is_hurt = true;
    assert_eq!(bites(trial.ticks(4)), [5, 9]);
}

#[test]
fn projections_nest_and_take_a_whole_tree() {
    let howl = action("howl", async |cx: Cx<u32, u32>| {
        cx.wait(FRAME).await?;
        cx.with(|bites, noise| (*bites, *noise) = (1, 2));
        Ok(())
    });
    let of_wolf = Tree::new("wolf", howl.project_agent(|wolf: &mut Wolf| &mut wolf.bites));
    let root =
        of_wolf.subtree().project_world(|land: &mut Land| &mut land.noise).project_agent(right);
    let mut trial = Trial::in_world(root, Npc::default(), Land::default());
    assert_eq!((trial.finish(), bites(&trial), trial.world().noise), (Ok(()), [0, 1], 2));
}

#[test]
fn a_watched_guard_a_re_check_and_a_tuned_number_see_the_part() {
    let is_hurt = || condition("hurt", |wolf: &Wolf, _| wolf.is_hurt);
    let flee = || stand_in("flee").repeat_with(|wolf: &Wolf, _| wolf.bites);
    let watched = guard(is_hurt(), flee()).stops(Stops::LowerAndRestart).project_agent(right);
    let probed = if_then(is_hurt(), flee()).project_agent(right);
    let roam = || stand_in("roam").never_ends();
    for root in [selector((watched, roam())).boxed(), reactive_selector((probed, roam())).boxed()] {
        let mut trial = Trial::new(root, Npc::default());
        trial.ticks(2).agent_mut().left.is_hurt = true;
        trial.ticks(2).agent_mut().right = Wolf { bites: 2, is_hurt: true };
        assert_eq!(trial.finish(), Ok(()));
        assert_eq!(
            Vec::from_iter(trial.ran().into_iter().filter(|it| it != "hurt")),
            ["roam", "flee", "flee"]
        );
    }
}

#[test]
fn a_routine_and_its_subtree_carry_on_with_the_part_after_a_move() {
    let snap = Tree::new("snap", bite().timeout(FRAME * 3).force_success());
    let hunt = routine("hunt", async move |r: Routine<Wolf>| {
        r.wait(FRAME * 2).await?;
        r.run(&snap).await?;
        r.with("lick", |wolf, _| wolf.is_hurt = true)
    });
    let mut trial = Trial::new(hunt.project_agent(right), Npc::default());
    (0..8).for_each(|_| _ = trial.tick().migrate());
    assert_eq!((trial.outcome(), bites(&trial)), (Some(Ok(())), [0, 4]));
    assert!(trial.agent().right.is_hurt);
}

#[test]
fn a_projection_to_the_tree_s_own_types_is_refused() {
    let same = count("a").project_agent(|agent: &mut u32| agent);
    assert!(refusal(same).contains("try a newtype"));
}

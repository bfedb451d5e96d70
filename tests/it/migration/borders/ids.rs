//! The `AgentId`s that an agent remembers, wherever it keeps them.

use std::collections::BTreeMap;

use arborway::IdempotencyKey;

use super::*;

const TARGET: Key<AgentId> = Key::new("target");
const TIP: Topic<(i64, Vec<u8>, BTreeMap<AgentId, f32>)> = Topic::new("tip");

fn look(place: &str, id: AgentId, log: &mut Log) {
    let name = Cx::<Npc, Log>::current().peek(id, |npc| npc.name.clone());
    log.push(format!("{place}: {}", name.as_deref().unwrap_or("nobody")));
}

/// Keeps its foe's id in every place that is saved, and looks each up after five seconds.
fn orc() -> Tree<Npc, Log> {
    let action = action("action", async |cx: Cx<Npc, Log>| {
        let once = cx.once("pick", |npc, _| npc.foes[0])?;
        if !cx.is_restored() {
            cx.record(once);
            cx.set(&TARGET, once);
            cx.memory(|kept: &mut Option<AgentId>| *kept = Some(once))?;
            let awkward = (i64::MIN, vec![0xd3, 0, 0, 0, 0, 0, 0, 0, 0], [(once, 0.0)].into());
            cx.send(cx.id(), &TIP, awkward).unwrap();
        }
        cx.wait_named("cast", SECOND * 5).await?;
        let (number, bytes, tip) = cx.receive(&TIP).await?;
        assert_eq!((number, bytes), (i64::MIN, vec![0xd3, 0, 0, 0, 0, 0, 0, 0, 0]));
        let all = [
            ("data", cx.with(|npc, _| npc.foes[0])),
            ("once", once),
            ("record", cx.progress()?.unwrap()),
            ("key", cx.get(&TARGET).unwrap()),
            ("memory", cx.memory(|kept: &mut Option<AgentId>| kept.unwrap())?),
            ("message", *tip.keys().next().unwrap()),
        ];
        cx.with(|_, log| all.into_iter().for_each(|(place, id)| look(place, id, log)));
        Ok(())
    });
    let state = step("step", |npc: &mut Npc, log: &mut Log, step: Step<(u32, Option<AgentId>)>| {
        let foe = *step.state.1.get_or_insert(npc.foes[0]);
        step.state.0 += 1;
        if step.state.0 < 6 {
            return Progress::Running;
        }
        look("step", foe, log);
        Progress::Done(Ok(()))
    });
    let journal = routine("routine", |r: Routine<Npc, Log>| async move {
        let foe = r.with("pick", |npc, _| npc.foes[0])?;
        let inner = r.section("cast", || async move {
            let inner = r.with("pick", |npc, _| npc.foes[0])?;
            r.wait(SECOND * 5).await.map(|()| inner)
        });
        let inner = inner.await?;
        r.with("look", |_, log| {
            [("journal", foe), ("section", inner)].map(|(at, id)| look(at, id, log))
        })?;
        Ok(())
    });
    Tree::new("orc", join((action, state, journal)))
}

/// Whom the orc's ids name in a zone of strangers, after it has been saved and restored there too.
fn foes_after_crossing(with_knight: bool) -> Log {
    let (orc, idler) = (orc(), idler());
    let [mut west, mut east] = Side::pair(&[&orc, &idler]);
    let knight = west.stage.spawn(&idler, npc("knight"));
    let id = west.stage.spawn(&orc, Npc { foes: vec![knight], ..npc("orc") });
    (0..3).for_each(|_| _ = east.stage.spawn(&idler, npc("quest-giver")));
    west.tick(2);
    let party = [id].into_iter().chain(with_knight.then_some(knight));
    west.stage.send_to_zone(party, &east.zone, &mut west.log).unwrap();
    west.exchange(&mut east);
    east.save();
    east.crash();
    east.tick(6);
    assert_eq!(
        east.stage.drain_exits().map(|(_, exit)| exit.outcome).collect::<Vec<_>>(),
        [Ok(())]
    );
    east.log.sort();
    east.log
}

#[test]
fn remembered_ids_name_the_same_agents_or_nobody_and_never_a_stranger() {
    let places =
        ["data", "journal", "key", "memory", "message", "once", "record", "section", "step"];
    assert_eq!(foes_after_crossing(true), places.map(|place| format!("{place}: knight")));
    assert_eq!(foes_after_crossing(false), places.map(|place| format!("{place}: nobody")));
}

#[test]
fn different_agents_that_stay_behind_keep_different_ids() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    let [a, b] = ["a", "b"].map(|name| west.stage.spawn(&tree, npc(name)));
    west.stage.spawn(&tree, Npc { foes: vec![a, b, a], ..npc("orc") });
    west.send(west.id("orc"), "east");
    west.exchange(&mut east);
    let foes = &east.stage.agent(east.id("orc")).unwrap().foes;
    assert!(foes[0] == foes[2] && foes[0] != foes[1], "{foes:?}");
    assert!(foes.iter().all(|&id| east.stage.board(id).is_none()));
}

#[test]
fn a_summoner_goes_on_waiting_for_its_own_imps() {
    let (idler, imp) = (idler(), idler());
    let summon = routine("summon", move |r: Routine<Npc, Log>| {
        let imp = imp.clone();
        async move {
            let fate = async |id| r.exit_of(id).await;
            let (red, blue) = (r.spawn_owned(&imp, npc("red"))?, r.spawn_owned(&imp, npc("blue"))?);
            let first = tokio::select! {
                fate = fate(red) => format!("red: {fate:?}"),
                fate = fate(blue) => format!("blue: {fate:?}"),
            };
            r.with("tell", |_, log| log.push(first.clone()))
        }
    });
    let witch = Tree::new("witch", summon);
    // A `select!` is polled in a random order, which a replay must see through.
    for _ in 0..20 {
        let [mut west, mut east] = Side::pair(&[&witch, &idler]);
        let id = west.stage.spawn(&witch, npc("witch"));
        let strangers = ["a", "b", "c"].map(|name| east.stage.spawn(&idler, npc(name)));
        west.tick(2);
        west.send(id, "east");
        west.exchange(&mut east);
        assert_eq!((west.stage.len(), east.stage.len()), (0, 6));

        strangers.into_iter().for_each(|id| east.stage.force_stop(id).unwrap());
        east.tick(2);
        assert!(east.log.is_empty(), "{:?}", east.log);
        east.stage.force_stop(east.id("blue")).unwrap();
        east.tick(3);
        assert_eq!((east.log, east.stage.len()), (vec!["blue: Ok(Some(Err(Stopped)))".into()], 0));
    }
}

#[test]
fn keys_and_lifelong_ids_that_an_agent_has_stored_stay_as_they_are() {
    let keep = action("keep", async |cx: Cx<Npc, Log>| {
        let own = (cx.idempotency_key(), cx.lifelong_id());
        let kept: (IdempotencyKey, _) = cx.once("own", |_, _| own)?;
        cx.with(|_, log| log.push(format!("{}", kept == own)));
        cx.wait(SECOND * 99).await
    });
    let tree = Tree::new("keeper", keep);
    let [mut west, mut east] = Side::pair(&[&tree]);
    east.stage.spawn(&idler(), npc("native"));
    let id = west.stage.spawn(&tree, npc("keeper"));
    west.tick(1);
    west.send(id, "east");
    west.exchange(&mut east);
    east.tick(1);
    assert_eq!(east.log, ["true"]);
}

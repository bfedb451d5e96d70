//! A small game that keeps entities in every place that can hold one, and writes its own history.

use arborway::bevy::{
    Actor, Brain, BrainEnded, Brains, Cues, HostPlugin, Reply, Request, RequestStop, Target,
    TickTrees, ZoneGained, is_host, spawn_task, trigger,
};
use arborway::prelude::*;
use bevy_app::Update;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

pub(crate) const FRAMES: u64 = 32;

const FOE: Key<Entity> = Key::new("foe");
const INTRUDER: Key<Entity> = Key::new("intruder");
const BUDDY: Key<AgentId> = Key::new("buddy");
const HIT_BY: Topic<Entity> = Topic::new("hit by");
const AIM: CueKey<Entity> = CueKey::new("aim");

#[derive(Resource, Default, Serialize, Deserialize)]
struct History {
    frame: u64,
    lines: Vec<(u64, String)>,
}

#[derive(Resource, Serialize, Deserialize)]
struct Crown(Entity);

#[derive(Resource)]
struct Squad(SharedBoard);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize, Deserialize)]
struct Grudge(Entity);

/// A task that keeps its progress on its own entity.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Strike {
    whom: Option<Entity>,
    frames_left: u32,
}

/// A task's component that is not saved.
#[derive(Component, Clone)]
struct Damage(u32);

#[derive(Clone)]
struct FindFoe;

#[derive(Clone)]
struct Shout;

fn write(world: &mut World, line: String) {
    let mut history = world.resource_mut::<History>();
    let frame = history.frame;
    history.lines.push((frame, line));
}

fn say<W: TestMode>(actor: &Actor, mode: &mut W, what: String, of: Entity) {
    let me = actor.target();
    mode.run(move |world| {
        write(world, format!("{} {what} {}", name_of(world, me), name_of(world, of)))
    });
}

fn strike(whom: Option<Entity>, frames_left: u32, damage: u32) -> (Strike, Damage) {
    (Strike { whom, frames_left }, Damage(damage))
}

pub(crate) fn trees<W: TestMode>() -> [Tree<Actor, W>; 3] {
    let cast = routine("cast", async |r: Routine<Actor, W>| {
        let foe = r.trigger("find", FindFoe).await?;
        r.set_cue(&AIM, foe)?;
        let (left, right) = tokio::join!(
            r.spawn_task::<()>("hand", strike(Some(foe), 3, 1)),
            r.spawn_task::<()>("hand", strike(Some(foe), 5, 2)),
        );
        r.with("boast", |actor, mode| say(actor, mode, "has burnt".into(), foe))?;
        left.and(right)
    });
    let stab = action("stab", async |cx: Cx<Actor, W>| {
        let foe = cx.get(&FOE);
        let victim = cx.once("victim", |_, _| foe)?;
        cx.spawn_task(strike(victim, 4, 3)).await
    });
    let recall = effect("recall", |actor: &mut Actor, mode: &mut W| {
        let cx = Cx::<Actor, W>::current();
        let buddy = cx.get(&BUDDY).and_then(|buddy| cx.peek(buddy, Actor::entity));
        say(
            actor,
            mode,
            format!("rolls {:.3} for", cx.random()),
            buddy.unwrap_or(Entity::PLACEHOLDER),
        );
        say(actor, mode, format!("at {:?} hears of", cx.now()), cx.get(&INTRUDER).unwrap());
    });
    let stare = step("stare", |actor: &mut Actor, mode: &mut W, step: Step<Option<Entity>>| {
        let Some(foe) = step.state.replace(Cx::<Actor, W>::current().get(&FOE).unwrap()) else {
            return Progress::Running;
        };
        say(actor, mode, "has stared at".into(), foe);
        Progress::Done(Ok(()))
    });
    let flinch = on_event(&HIT_BY, |actor, mode, by| say(actor, mode, "was hit by".into(), by));
    let rounds = sequence((stab, recall, stare, trigger("shout", Shout), wait(2 * FRAME)));
    let smash = spawn_task("smash", strike(None, 6, 4)).timeout(9 * FRAME);
    [
        Tree::new("mage", forever(cast)),
        Tree::new("guard", join((forever(rounds), forever(sequence((wait(3 * FRAME), flinch)))))),
        Tree::new("brute", forever(smash).finally(spawn_task("last blow", strike(None, 3, 5)))),
    ]
}

fn populate<W: TestMode>(world: &mut World, [mage, guard, brute]: &[Tree<Actor, W>; 3]) {
    let mut body = |name| world.spawn((Name::new(name), Health(1000))).id();
    let [rat, orc, king, sentry, witch, troll, ogre, imp] =
        ["rat", "orc", "king", "sentry", "witch", "troll", "ogre", "imp"].map(&mut body);
    for npc in [ogre, imp] {
        world.entity_mut(npc).insert((Grudge(king), Brain::new(brute)));
    }
    world.entity_mut(witch).insert((Grudge(orc), Brain::new(mage)));
    world.entity_mut(sentry).insert(Brain::new(guard));
    world.entity_mut(troll).insert(Grudge(sentry));
    world.spawn((
        Name::new("troll's mind"),
        ChildOf(troll),
        Brain::new(brute).targeting(Target::Parent),
    ));
    world.insert_resource(Crown(king));

    let squad = world.resource::<Squad>().0.clone();
    squad.set(&INTRUDER, rat);
    let mut brains = world.resource_mut::<Brains<W>>();
    let [sentry, witch] = [sentry, witch].map(|entity| brains.agent(entity).unwrap());
    let stage = brains.stage().unwrap();
    stage.share_board(sentry, &squad).unwrap();
    stage.board(sentry).unwrap().set(&FOE, orc);
    stage.board(sentry).unwrap().set(&BUDDY, witch);
}

fn work<W: TestMode>(
    mut tasks: Query<(&mut Strike, &Damage, &Reply)>,
    mut bodies: Query<(&mut Health, Option<&Grudge>)>,
    mut brains: ResMut<Brains<W>>,
    mut commands: Commands,
) -> Result {
    let mut tasks: Vec<_> = tasks.iter_mut().collect();
    tasks.sort_by_key(|(_, damage, reply)| (damage.0, reply.entity()));
    for (mut strike, &Damage(damage), reply) in tasks {
        let (me, grudge) = (reply.target(), bodies.get(reply.target())?.1.map(|it| it.0));
        strike.frames_left -= 1;
        if strike.frames_left == 0 {
            let whom = strike.whom.or(grudge).ok_or("it has nobody to strike")?;
            bodies.get_mut(whom)?.0.0 -= damage;
            brains.with_agent(whom, move |stage, id| stage.send(id, &HIT_BY, me).unwrap());
            commands.queue(move |world: &mut World| {
                let line =
                    format!("{} deals {damage} to {}", name_of(world, me), name_of(world, whom));
                write(world, line);
            });
            reply.succeed()?;
        }
    }
    Ok(())
}

/// What the game does to its NPCs, by their names.
fn meddle<W: TestMode>(world: &mut World, brute: &Tree<Actor, W>) {
    let frame = world.resource::<History>().frame;
    let mut with_agent = |name, call: fn(&mut Stage<Actor, W>, AgentId)| {
        let entity = named(world, name);
        world.resource_mut::<Brains<W>>().with_agent(entity, call);
    };
    match frame {
        4 => with_agent("witch", |stage, id| stage.pause(id).unwrap()),
        9 => with_agent("witch", |stage, id| stage.resume(id).unwrap()),
        _ => {}
    }
    let [troll, orc] = ["troll", "orc"].map(|name| named(world, name));
    match frame {
        7 => _ = world.entity_mut(troll).insert(Disabled),
        12 => _ = world.entity_mut(troll).remove::<Disabled>(),
        14 | 16 => {
            let doomed = named(world, if frame == 14 { "rat" } else { "imp" });
            world.despawn(doomed);
        }
        18 => _ = world.spawn((Name::new("goblin"), Health(9), Grudge(orc), Brain::new(brute))),
        20 => {
            let entity = named(world, "ogre");
            world.trigger(RequestStop { entity });
        }
        24 => world.resource::<Squad>().0.set(&INTRUDER, troll),
        _ => {}
    }
    let witch = named(world, "witch");
    let aim = world.get::<Cues<Entity>>(witch).and_then(|cues| cues.last().map(|cue| cue.value));
    let king = name_of(world, world.resource::<Crown>().0);
    let line =
        format!("{king} reigns, and the witch aims at {:?}", aim.map(|it| name_of(world, it)));
    write(world, line);
    world.resource_mut::<History>().frame += 1;
}

pub(crate) fn with_parts<W: TestMode>(plugin: HostPlugin<W>) -> HostPlugin<W> {
    plugin
        .component::<Health>("health")
        .component::<Grudge>("grudge")
        .component::<Strike>("strike")
        .resource::<History>("history")
        .resource::<Crown>("crown")
}

/// `decoys` shift the app's entity ids, and are none of the zone's.
pub(crate) fn keep<W: TestMode>(
    plugin: HostPlugin<W>,
    trees: &[Tree<Actor, W>; 3],
    decoys: u64,
) -> Game {
    let squad = SharedBoard::new("squad");
    let plugin = with_parts(plugin).board(&squad);
    let mut game = Game::with(W::plugin().fixed_frames(FRAME).cues(&AIM)).hosting(plugin);
    (0..decoys).for_each(|_| _ = game.spawn(Name::new("decoy")));

    let (trees, brute) = (trees.clone(), trees[2].clone());
    let meddle = move |world: &mut World| meddle(world, &brute);
    game.0.insert_resource(Squad(squad)).init_resource::<History>();
    game.0.add_systems(Update, (work::<W>, meddle).chain().after(TickTrees).run_if(is_host));
    game.0.add_observer(move |gained: On<ZoneGained>, mut commands: Commands| {
        let trees = gained.is_new.then(|| trees.clone());
        commands
            .queue(move |world: &mut World| trees.iter().for_each(|trees| populate(world, trees)));
    });
    game.0.add_observer(|asked: On<Request<FindFoe, Entity>>, grudges: Query<&Grudge>| -> Result {
        Ok(asked.reply.answer(grudges.get(asked.reply.target())?.0)?)
    });
    game.0.add_observer(|asked: On<Request<Shout>>, mut commands: Commands| {
        commands.queue(|world: &mut World| write(world, "a shout".into()));
        asked.reply.succeed().unwrap();
    });
    game.0.add_observer(|ended: On<BrainEnded>, mut commands: Commands| {
        let (entity, ending) = (ended.entity, ended.ending);
        commands.queue(move |world: &mut World| {
            write(world, format!("{} ends: {ending:?}", name_of(world, entity)));
        });
    });
    game
}

impl Game {
    pub(crate) fn frame(&self) -> u64 {
        self.0.world().resource::<History>().frame
    }

    pub(crate) fn history(&self) -> Vec<(u64, String)> {
        let lines = &self.0.world().resource::<History>().lines;
        lines.iter().filter(|(frame, _)| *frame < FRAMES).cloned().collect()
    }
}

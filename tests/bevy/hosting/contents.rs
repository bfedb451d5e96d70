//! What a zone holds, and what a take-over makes of it.

use std::collections::HashMap;

use arborway::bevy::{Actor, Brain, Brains, HostPlugin, Reply, Tickets, ZoneGained};
use arborway::prelude::*;
use bevy_ecs::entity::{EntityHashMap, MapEntities};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::server::*;
use crate::game::*;

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize, Deserialize)]
struct Foe(Entity);

#[derive(Component, Serialize, Deserialize)]
struct Label(String);

type List = fn(HostPlugin) -> HostPlugin;

fn basics(plugin: HostPlugin) -> HostPlugin {
    plugin.component::<Health>("health").component::<Foe>("foe")
}

fn wolf() -> Tree<Actor, World> {
    Tree::new("wolf", sequence((wait(2 * FRAME), task::<World>(1))))
}

/// A host that is `set_up` and `filled` has crashed after three frames. Gives its heir, which is
/// only set up and has other ids, as a standby.
async fn standby(
    lists: [List; 2],
    set_up: fn(&mut Game, &Tree<Actor, World>),
    fill: impl FnOnce(&mut Game),
) -> Game {
    let store = new_store();
    let [mut host, heir] = [0, 1].map(|place| {
        let tree = wolf();
        let mut game = Game::server(lists[place](hosting(&store, [&tree])));
        (0..place * 2).for_each(|_| _ = game.spawn(()));
        set_up(&mut game, &tree);
        game
    });
    fill(host.take_over().await);
    let health = host.play(3).await.status().health().unwrap();
    assert!(health.is_ok(), "{health:?}");
    heir
}

fn foe_of(game: &mut Game, name: &str) -> String {
    let entity = game.named(name);
    let world = game.world();
    name_of(world, world.get::<Foe>(entity).unwrap().0).to_owned()
}

#[tokio::test(start_paused = true)]
async fn children_and_queries_keep_their_order() {
    fn orders(game: &mut Game) -> [Vec<u32>; 2] {
        let (cart, world) = (game.named("cart"), game.world());
        let children = world.get::<Children>(cart).unwrap().iter();
        let children = children.map(|it| world.get::<Health>(it).unwrap().0).collect();
        [
            children,
            world.query_filtered::<&Health, With<ChildOf>>().iter(world).map(|it| it.0).collect(),
        ]
    }
    let fill = |host: &mut Game| {
        let cart = host.spawn((Name::new("cart"), Health(0)));
        let load = [1, 2, 3, 4].map(|health| host.spawn((Health(health), ChildOf(cart))));
        host.world().despawn(load[0]);
        host.world().get_mut::<Children>(cart).unwrap().swap(0, 1);
        assert_eq!(orders(host), [[3, 2, 4], [4, 2, 3]]);
    };
    let mut heir = standby([basics; 2], |_, _| {}, fill).await;
    assert_eq!(orders(heir.take_over().await), [[3, 2, 4], [4, 2, 3]]);
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_sets_up_a_spawn_does_not_undo_the_save() {
    #[derive(Component, Serialize, Deserialize)]
    struct Wolf;

    #[derive(Component)]
    struct Fur;

    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Births(u32);

    let list: List = |plugin| basics(plugin.component::<Wolf>("wolf")).resource::<Births>("births");
    let set_up = |game: &mut Game, tree: &Tree<Actor, World>| {
        let brain = Brain::new(tree);
        game.0.init_resource::<Births>().add_observer(
            move |added: On<Add<Wolf>>,
                  foes: Query<&Foe>,
                  mut births: ResMut<Births>,
                  mut commands: Commands| {
                foes.get(added.entity).expect("a spawn's components come together");
                births.0 += 1;
                let tail = (Name::new("tail"), Health(5));
                commands
                    .entity(added.entity)
                    .insert((Health(30), Fur, brain.clone()))
                    .with_child(tail);
            },
        );
    };
    let fill = |host: &mut Game| {
        let ash = host.spawn((Name::new("Ash"), Wolf, Foe(Entity::PLACEHOLDER)));
        host.world().entity_mut(ash).insert(Health(7));
    };
    let mut heir = standby([list; 2], set_up, fill).await;
    let (ash, tail) = (heir.take_over().await.named("Ash"), heir.named("tail"));
    assert_eq!((heir.jobs(), heir.ends()), (vec![1], vec![]));
    let world = heir.world();
    assert_eq!((world.get(ash), world.get(tail)), (Some(&Health(7)), Some(&ChildOf(ash))));
    assert!(world.entity(ash).contains::<Fur>() && world.resource::<Births>().0 == 1);
}

#[tokio::test(start_paused = true)]
async fn what_a_spawn_brings_and_the_host_has_removed_stays_removed() {
    #[derive(Component, Default, Serialize, Deserialize)]
    struct Shield;

    #[derive(Component, Serialize, Deserialize)]
    #[require(Shield)]
    struct Knight(HashMap<u32, u32>);

    let set_up = |game: &mut Game, _: &_| {
        let castle = game.spawn(());
        game.0.add_observer(move |new: On<Insert<Knight>>, mut commands: Commands| {
            commands.entity(new.entity).insert((Health(1), Disabled, ChildOf(castle)));
            commands.queue(|world: &mut World| world.note("dubbed"));
        });
    };
    let fill = |host: &mut Game| {
        let knight = host.spawn((Name::new("knight"), Knight((0..20).map(|n| (n, n)).collect())));
        host.world().entity_mut(knight).remove::<(Shield, Health, Disabled, ChildOf)>();
    };
    let list: List = |it| basics(it).component::<Shield>("shield").component::<Knight>("knight");
    let mut heir = standby([list; 2], set_up, fill).await;
    let knight = heir.take_over().await.named("knight");
    assert_eq!(heir.notes(), ["dubbed"]);
    let world = heir.world();
    let mut extras = world.query::<(Has<Shield>, Has<Health>, Has<Disabled>, Has<ChildOf>)>();
    assert_eq!(extras.get(world, knight), Ok((false, false, false, false)));
}

#[tokio::test(start_paused = true)]
async fn a_task_comes_back_as_it_was_and_is_not_paid_for_again() {
    #[derive(Resource)]
    struct Taken(#[expect(dead_code, reason = "dropping it would fail the leaf")] Ticket);

    let set_up = |game: &mut Game| {
        game.0.add_observer(
            |new: On<Add<Job>>,
             replies: Query<&Reply>,
             mut all: Query<&mut Health>,
             mut commands: Commands| {
                let reply = replies.get(new.entity).unwrap();
                all.get_mut(reply.target()).unwrap().0 -= 10;
                let note = if reply.is_restored() { "resumed" } else { "launched" };
                commands.queue(move |world: &mut World| world.note(note));
                commands.insert_resource(Taken(reply.take().unwrap()));
            },
        );
    };
    let (store, tree) = (new_store(), Tree::new("mage", task::<World>(1)));
    let [mut host, mut heir] = [(); 2].map(|()| {
        let plugin = basics(hosting(&store, [&tree])).component::<Job>("job");
        let mut game = Game::server(plugin.component::<Label>("label"));
        set_up(&mut game);
        game
    });
    host.take_over().await.spawn((Name::new("mage"), Health(50), Brain::new(&tree)));
    let task = host.play(1).await.task().0;
    host.world().entity_mut(task).remove::<Job>().insert(Label("recovering".into()));
    assert_eq!(host.play(1).await.notes(), ["launched"]);
    drop(host);

    let (task, mage) = (heir.take_over().await.task().0, heir.named("mage"));
    assert_eq!((heir.jobs(), heir.notes()), (vec![], &["resumed"][..]));
    assert_eq!(heir.world().get::<Label>(task).unwrap().0, "recovering");
    assert_eq!(heir.world().get(mage), Some(&Health(40)));
}

#[tokio::test(start_paused = true)]
async fn keys_that_every_process_seeds_get_their_saved_values() {
    const AMMO: Key<u32> = Key::new("ammo");
    const TREASURE: Key<u32> = Key::new("treasure");

    let (store, tree) = (new_store(), Tree::new("archer", idle()));
    let [(mut host, vault), (mut heir, heirs_vault)] = [(); 2].map(|()| {
        let vault = SharedBoard::new("vault");
        vault.set(&TREASURE, 100);
        let mut game = Game::server(hosting::<World>(&store, [&tree]).board(&vault));
        game.0.add_observer(|new: On<Add<Brain>>, mut commands: Commands| {
            let entity = new.entity;
            commands.queue(move |world: &mut World| {
                let seed = |stage: &mut Stage<_, _>, id| stage.board(id).unwrap().set(&AMMO, 10);
                world.resource_mut::<Brains>().with_agent(entity, seed);
            });
        });
        (game, vault)
    });
    let ammo = |game: &mut Game| {
        let archer = game.named("archer");
        let agent = game.agent::<World>(archer);
        game.stage::<World>().board(agent).unwrap()
    };
    host.take_over().await.spawn((Name::new("archer"), Brain::new(&tree)));
    assert_eq!(ammo(&mut host).get(&AMMO), Some(10));
    ammo(&mut host).set(&AMMO, 3);
    vault.unset(&TREASURE);
    host.play(1).await;
    drop(host);
    assert_eq!(
        (ammo(heir.take_over().await).get(&AMMO), heirs_vault.get(&TREASURE)),
        (Some(3), None)
    );
    let archer = heir.named("archer");
    heir.world().despawn(archer);
    assert_eq!(heir.play(1).await.ends(), [FORCED]);
}

#[test]
#[should_panic(expected = "`storm` is a resource")]
fn a_resource_is_no_component() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Storm;

    Game::server(HostPlugin::<World>::peer(0, []).component::<Storm>("storm"));
}

#[test]
#[should_panic(expected = "Bevy makes `bag` from the other side")]
fn a_relationship_is_listed_by_its_source() {
    #[derive(Component)]
    #[relationship(relationship_target = Bag)]
    struct InBag(Entity);

    #[derive(Component, Serialize, Deserialize)]
    #[relationship_target(relationship = InBag)]
    struct Bag(Vec<Entity>);

    Game::server(HostPlugin::<World>::peer(0, []).component::<Bag>("bag"));
}

#[tokio::test(start_paused = true)]
async fn a_component_that_hides_its_entities_is_mapped_by_bevys_trait() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(map_entities)]
    struct Pair(u64, Entity);

    impl MapEntities for Pair {
        fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
            self.0 = mapper.get_mapped(Entity::from_bits(self.0)).to_bits();
            self.1 = mapper.get_mapped(self.1);
        }
    }

    let fill = |host: &mut Game| {
        let names = ["orc", "king", "elf", "imp", "hag"];
        let all = names.map(|name| host.spawn((Name::new(name), Health(1))));
        all.iter().for_each(|&it| _ = host.world().entity_mut(it).insert(Pair(it.to_bits(), it)));
    };
    let list: List = |plugin| basics(plugin).component::<Pair>("pair");
    let mut heir = standby([list; 2], |_, _| {}, fill).await;
    let world = heir.take_over().await.world();
    let mut pairs = world.query::<(Entity, &Pair)>();
    assert_eq!(
        pairs.iter(world).filter(|(own, pair)| (pair.0, pair.1) == (own.to_bits(), *own)).count(),
        5
    );
}

#[tokio::test(start_paused = true)]
async fn with_a_marker_the_apps_own_entities_stay_out() {
    #[derive(Component, Default)]
    struct Shared;

    let set_up = |game: &mut Game, _: &_| _ = game.spawn((Name::new("camera"), Health(1)));
    let fill = |host: &mut Game| {
        let camera = host.named("camera");
        host.world().entity_mut(camera).insert(Health(2));
        host.spawn((Name::new("orc"), Shared, Foe(camera)));
    };
    let mut heir =
        standby([|plugin| basics(plugin).marker::<Shared>("shared"); 2], set_up, fill).await;
    let (camera, orc) = (heir.named("camera"), heir.take_over().await.named("orc"));
    assert_eq!(heir.world().get(camera), Some(&Health(1)));
    assert_eq!(foe_of(&mut heir, "orc"), "nobody");
    assert!(heir.world().entity(orc).contains::<Shared>());
}

#[tokio::test(start_paused = true)]
async fn a_game_can_save_and_find_entities_by_itself() {
    #[derive(Component)]
    struct Gate(u32);

    fn save(world: &mut World) -> Vec<(u32, Entity)> {
        world
            .query::<(&Gate, Entity)>()
            .iter(world)
            .map(|(gate, entity)| (gate.0, entity))
            .collect()
    }
    fn load(world: &mut World, saved: Vec<(u32, Entity)>, map: &mut EntityHashMap<Entity>) {
        let here: HashMap<_, _> = save(world).into_iter().collect();
        map.extend(saved.into_iter().map(|(gate, old)| (old, here[&gate])));
    }
    let set_up = |game: &mut Game, _: &_| _ = game.spawn((Name::new("gate"), Gate(3)));
    let fill = |host: &mut Game| {
        let gate = host.named("gate");
        host.spawn((Name::new("ram"), Foe(gate), ChildOf(gate)));
    };
    let mut heir =
        standby([|plugin| basics(plugin).custom("gates", save, load); 2], set_up, fill).await;
    assert_eq!(foe_of(heir.take_over().await, "ram"), "gate");
    let (ram, gate) = (heir.named("ram"), heir.named("gate"));
    assert_eq!(heir.world().get(ram), Some(&ChildOf(gate)));
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_removed_is_removed_and_a_new_one_is_left() {
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Storm;

    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Tide;

    let lists: [List; 2] = [
        |it| it.resource::<Storm>("storm"),
        |it| it.resource::<Storm>("storm").resource::<Tide>("tide"),
    ];
    let set_up =
        |game: &mut Game, _: &_| _ = game.0.init_resource::<Storm>().init_resource::<Tide>();
    let mut heir = standby(lists, set_up, |host| _ = host.world().remove_resource::<Storm>()).await;
    let world = heir.take_over().await.world();
    assert!(!world.contains_resource::<Storm>() && world.contains_resource::<Tide>());
}

#[tokio::test(start_paused = true)]
async fn a_part_that_is_not_listed_or_has_changed_is_refused_by_name() {
    let fill = |host: &mut Game| _ = host.spawn((Name::new("orc"), Health(3)));
    let refusals: [(List, _); 2] = [
        (|it| it.component::<Health>("hp"), "the save has `health`, which is not listed"),
        (|it| it.component::<Label>("health"), "`health`: on entity "),
    ];
    for (list, expected) in refusals {
        let mut heir = standby([basics, list], |game, _| _ = game.spawn(Health(9)), fill).await;
        let error = heir.play(20).await.status().error().unwrap().to_string();
        assert!(error.contains(expected) && heir.terms().is_empty(), "{error}");
        let world = heir.world();
        assert_eq!(world.query::<&Health>().single(world).unwrap(), &Health(9));
    }
    let mut heir = standby([basics, |it| it.discard("health")], |_, _| {}, fill).await;
    let orc = heir.take_over().await.named("orc");
    assert_eq!(heir.world().get::<Health>(orc), None);
}

#[tokio::test(start_paused = true)]
async fn what_would_not_come_back_shows_in_the_hosts_health() {
    #[derive(Component, Serialize, Deserialize)]
    struct OneWay(#[serde(serialize_with = "as_text")] u32);

    #[derive(Component, Serialize, Deserialize)]
    enum Stuck {
        #[serde(skip)]
        Here,
    }

    fn as_text<S: serde::Serializer>(_: &u32, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str("one")
    }

    let faults: [(fn(EntityWorldMut<'_>), _); 3] = [
        (|mut it| _ = it.insert(OneWay(1)), "one way"),
        (|mut it| _ = it.insert(Stuck::Here), "stuck"),
        (|mut it| _ = it.insert(brain::<Tickets>(idle())), "a brain of another mode"),
    ];
    for (spoil, expected) in faults {
        let plugin = basics(hosting(&new_store(), [])).component::<OneWay>("one way");
        let mut host = Game::server(plugin.component::<Stuck>("stuck"));
        host.0.add_observer(move |_: On<ZoneGained>, mut commands: Commands| {
            commands.queue(move |world: &mut World| spoil(world.spawn(Health(1))));
        });
        let health = host.take_over().await.status().health().unwrap();
        assert!(!health.is_ok() && format!("{health:?}").contains(expected), "{health:?}");
    }
}

#[test]
#[should_panic(expected = "`health` is listed twice")]
fn a_name_is_listed_once() {
    let _ =
        HostPlugin::<World>::peer(0, []).component::<Health>("health").component::<Foe>("health");
}

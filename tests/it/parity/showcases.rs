//! For each library, a tree of the kind that it shows off. They are modelled on those examples and
//! written in each library's idiom; none is an exact copy.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial, stand_in};

/// An enemy on a line. The world is where the player is.
#[derive(Default)]
struct Enemy {
    x: i32,
    hits: u32,
}

type Player = i32;
type Branch = Boxed<Enemy, Player>;

fn within(range: i32) -> Branch {
    condition("in range", move |enemy: &Enemy, player: &Player| (player - enemy.x).abs() <= range)
        .boxed()
}

/// Takes a pace a frame until it is at `goal`.
fn move_to(name: &'static str, goal: fn(Player) -> i32) -> Branch {
    let pace = move |enemy: &mut Enemy, player: &mut Player, _: Step| {
        if enemy.x == goal(*player) {
            return Progress::Done(Ok(()));
        }
        enemy.x += (goal(*player) - enemy.x).signum();
        Progress::Running
    };
    step(name, pace).boxed()
}

fn hit() -> Branch {
    effect("hit", |enemy: &mut Enemy, _: &mut Player| enemy.hits += 1).boxed()
}

fn patrol() -> Branch {
    forever(sequence([move_to("east", |_| 3), move_to("west", |_| 0)])).boxed()
}

/// After bevy_behave's `chase`: tasks that the game's systems carry out, a trigger and a nap.
#[test]
fn bevy_behave_chase() {
    type Tasks = Vec<(&'static str, Ticket)>;
    let task = |name| {
        request(name, move |_: &mut Enemy, tasks: &mut Tasks, ticket| tasks.push((name, ticket)))
    };
    let recolour = request("recolour", |enemy: &mut Enemy, _: &mut Tasks, ticket| {
        enemy.hits += 1;
        ticket.answer(()).unwrap();
    });
    let root =
        forever(sequence((task("watch"), sequence((task("chase"), recolour, wait(FRAME * 5))))));

    let mut trial = Trial::in_world(root, Enemy::default(), Tasks::new());
    let mut play = |frames, player: Player| {
        for _ in 0..frames {
            for (name, ticket) in std::mem::take(trial.tick().world_mut()) {
                match (name, player - trial.agent().x) {
                    ("watch", ..=5) | ("chase", 0) => ticket.answer(()).unwrap(),
                    ("chase", 6..) => ticket.fail().unwrap(),
                    _ => {
                        trial.agent_mut().x += i32::from(name == "chase");
                        trial.world_mut().push((name, ticket));
                    }
                }
            }
        }
        (trial.running().concat(), trial.agent().x, trial.agent().hits)
    };
    assert_eq!(play(9, 20), ("watch".into(), 0, 0));
    assert_eq!(play(3, 5), ("chase".into(), 2, 0));
    assert_eq!(play(2, 20), ("watch".into(), 2, 0), "the player got away");
    assert_eq!(play(6, 5), ("wait".into(), 5, 1));
    assert_eq!(play(5, 20), ("watch".into(), 5, 1));
}

/// After NPBehave's enemy: a service keeps the player's distance on the blackboard, and a condition
/// on it breaks into the idle branch and out of its own.
#[test]
fn npbehave_enemy() {
    const DISTANCE: Key<i32> = Key::new("player distance");
    let measure = effect("measure", |enemy: &mut Enemy, player: &mut Player| {
        Board::current().set(&DISTANCE, (*player - enemy.x).abs());
    });
    let attack = sequence((stand_in("turn red"), forever(move_to("follow", |player| player))));
    let choice = selector((
        guard(DISTANCE.is_below(8), attack).stops(Stops::BothAndRestart),
        sequence((stand_in("turn grey"), idle())),
    ));
    let mut trial =
        Trial::in_world(forever(choice.service(measure).every(FRAME * 10)), Enemy::default(), 20);
    *trial.ticks(3).world_mut() = 7;
    trial.ticks(7).assert_running(["idle"]).tick().assert_running(["follow"]);
    *trial.ticks(4).world_mut() = 50;
    trial.ticks(6).assert_running(["idle"]);
    assert_eq!(trial.agent().x, 10);
    let colours: Vec<_> = trial.ran().into_iter().filter(|name| name.starts_with("turn")).collect();
    assert_eq!(colours, ["turn grey", "turn red", "turn grey"]);
}

/// After RSBehaviour's networked use: a host runs the tree, and a client mirrors each action
/// silently until the host leaves and it takes over.
#[test]
fn rs_behaviour_host_and_client() {
    let attack =
        sequence((move_to("close in", |player| player), stand_in("wind up").frames(3), hit()));
    let root = selector((guard(within(5), attack).stops(Stops::LowerAndRestart), idle()));
    let tree = Tree::new("enemy", forever(root));
    let [mut host, mut client] = [(); 2].map(|()| Trial::of(&tree, Enemy::default(), 20));

    for frame in 0..8 {
        if frame == 3 {
            (*host.world_mut(), *client.world_mut()) = (3, 3);
        }
        let action = host.tick().running().concat();
        client.agent_mut().x = host.agent().x;
        if client.running().concat() != action {
            let (stage, id) = client.stage();
            stage.node(id, &action).unwrap().silently().start().unwrap();
        }
        client.tick().assert_running([&*action]);
    }
    client.assert_running(["wind up"]).assert_ran(["idle", "close in", "wind up"]);
    assert!(client.events().iter().all(|event| event.silent));

    let (stage, id) = client.stage();
    stage.resume(id).unwrap();
    assert_eq!((client.ticks(4).agent().hits, host.agent().hits), (1, 0));
}

/// After bt-tree's shooter bots: one shared tree, a selector that re-evaluates four times a second,
/// and actions that can refuse to start.
#[test]
fn bt_tree_bots() {
    struct Bot {
        ammo: u32,
    }
    let shoot = step("shoot", |bot: &mut Bot, foes: &mut u32, _: Step| {
        (bot.ammo, *foes) = (bot.ammo - 1, *foes - 1);
        if bot.ammo == 0 || *foes == 0 { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let reload =
        sequence((wait(FRAME * 10), effect("reload", |bot: &mut Bot, _: &mut u32| bot.ammo = 3)));
    let root = reactive_selector((
        race((shoot.start_if(|bot, foes| bot.ammo > 0 && *foes > 0), idle().named("strafe"))),
        sequence((condition("empty", |bot: &Bot, _: &u32| bot.ammo == 0), reload)),
        idle(),
    ));
    let mut trial = Trial::in_world(forever(root.every(FRAME * 25)), Bot { ammo: 3 }, 0);
    *trial.ticks(5).world_mut() = 4;
    trial.ticks(20).assert_running(["idle"]).tick().assert_running(["shoot", "strafe"]);
    trial.ticks(2).assert_running(["wait"]).ticks(11).assert_running(["idle"]);
    assert_eq!((trial.agent().ammo, *trial.world()), (2, 0));
}

/// After Unity-BehaviorTreeSystem's agents: typed keys hold where to go, and a comparison with a key
/// chooses between moving to that point and patrolling.
#[test]
fn unity_move_to_a_point() {
    const HAS_ORDERS: Key<bool> = Key::new("has orders").with_default(|| false);
    const POINT: Key<i32> = Key::new("point").with_default(|| 0);
    let go = move_to("go", |_| Board::current().get(&POINT).unwrap());
    let obey = sequence((go, wait(FRAME * 2), HAS_ORDERS.set_to(false)));
    let root = forever(reactive_selector((sequence((HAS_ORDERS.is(true), obey)), patrol())));

    let mut trial = Trial::in_world(root, Enemy::default(), 0);
    trial.ticks(4).assert_running(["west"]).set(&POINT, -4).set(&HAS_ORDERS, true);
    trial.tick().assert_running(["go"]).ticks(6).assert_running(["wait"]);
    assert_eq!(trial.agent().x, -4);
    trial.ticks(2).assert_running(["east"]);
}

/// After GML Behavior Tree's enemy: patrol, notice the player, chase, wind up and hit.
#[test]
fn gml_enemy() {
    let chase = guard(within(6), move_to("chase", |player| player));
    let strike = sequence((stand_in("wind up").frames(3), within(1), hit()));
    let hunt = sequence((within(4), stand_in("notice").frames(2), chase, strike));
    let mut trial =
        Trial::in_world(forever(reactive_selector((hunt, patrol()))), Enemy::default(), 7);

    trial.ticks(3).assert_running(["east"]).tick().assert_running(["notice"]);
    trial.ticks(2).assert_running(["chase"]).ticks(4).assert_running(["wind up"]);
    assert_eq!((trial.ticks(3).agent().x, trial.agent().hits), (7, 1));

    // The player steps out of the next swing, and out of sight.
    *trial.ticks(3).assert_running(["wind up"]).world_mut() = 20;
    trial.ticks(2).assert_running(["east"]);
    assert_eq!(trial.agent().hits, 1);
}

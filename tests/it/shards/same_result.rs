//! A busy village, whose history must not depend on the threads or on a move.

use std::sync::Mutex;

use arborway::Restore;
use arborway::observe::Observer;
use serde::{Deserialize, Serialize};

use super::*;

const ALARM: Key<bool> = Key::new("alarm");
const RUMOUR: Key<u64> = Key::new("rumour");
const BIRTHS: Key<u64> = Key::new("births");
const GIFT: Topic<u64> = Topic::new("gift");
const FRAMES: usize = 60;

/// A digest of all that the villager has seen, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Villager(u64);

impl Villager {
    fn note(&mut self, news: u64) -> u64 {
        self.0 = self.0.wrapping_mul(31).wrapping_add(news);
        self.0
    }
}

type Village = WorldView<Vec<AgentId>, (AgentId, u64)>;
type Leaf = Cx<Villager, Village>;

fn deed(
    name: &'static str,
    work: impl FnOnce(Leaf) -> u64 + Clone + Send + Sync + 'static,
) -> Boxed<Villager, Village> {
    let deed = async move |cx: Leaf| {
        // Lets the shards overtake each other, differently on every run.
        if fastrand::u8(..) < 16 {
            std::thread::yield_now();
        }
        let news = work(cx);
        cx.with(|villager, village| village.push_command((cx.id(), villager.note(news))));
        Ok(())
    };
    action(name, deed).boxed()
}

fn dice(cx: Leaf, sides: usize) -> usize {
    (cx.random() * sides as f64) as usize
}

fn someone(cx: Leaf) -> AgentId {
    let at = dice(cx, cx.with(|_, village| village.len()));
    cx.with(|_, village| village[at])
}

fn trees() -> [Tree<Villager, Village>; 2] {
    let gossip = || deed("gossip", |cx| cx.get(&RUMOUR).unwrap_or(7));
    let child = Tree::new("child", sequence((gossip(), wait(FRAME * 3), gossip())));
    let (well, cradle) = (Pool::new(3), child.clone());
    let draw = || sequence((gossip(), wait(FRAME * 2))).limit(&well);
    let day = random_selector([
        deed("start rumour", |cx| {
            cx.set(&RUMOUR, dice(cx, 4) as u64);
            0
        }),
        deed("ring", |cx| {
            cx.set(&ALARM, dice(cx, 4) == 0);
            0
        }),
        deed("bear", move |cx| {
            let child = cx.spawn_owned(&cradle, Villager::default()).unwrap();
            cx.share_board(child, cx.board().parent().as_ref());
            cx.board().update(&BIRTHS, |births| births.unwrap() + 1) ^ u64::from(child)
        }),
        deed("give", |cx| cx.send(someone(cx), &GIFT, cx.id().into()).is_ok().into()),
        deed("open", |cx| cx.try_receive(&GIFT).unwrap().unwrap_or(0)),
        deed("banish", |cx| {
            match dice(cx, 20) {
                0 => cx.request_stop(someone(cx)),
                1 => cx.force_stop(someone(cx)),
                _ => {}
            }
            0
        }),
        draw().boxed(),
        draw().fail_when_full().named("hurry").boxed(),
        gossip(),
    ]);
    let hide = guard(ALARM.is(true), sequence((gossip(), wait(FRAME * 2))));
    let life = selector((hide.stops(Stops::BothAndRestart), sequence((day, wait(FRAME)))));
    [Tree::new("villager", forever(life).finally(wait(FRAME * 2))), child]
}

/// Every run starts from this, so that all have the same origin, which is otherwise random.
fn founding() -> Snapshot {
    let ([villager, _], mut stage) = (trees(), ShardedStage::with_seed(8, 42));
    let realm = SharedBoard::new("realm");
    let streets = ["high", "low", "mill"].map(|name| realm.child(name));
    realm.set(&BIRTHS, 0);
    realm.set(&RUMOUR, 0);
    streets.iter().for_each(|street| street.set(&ALARM, false));
    for street in streets.iter().cycle().take(80) {
        let id = stage.spawn(&villager, Villager::default());
        stage.shard_of_mut(id).share_board(id, street).unwrap();
    }
    stage.snapshot().unwrap()
}

#[derive(Debug, PartialEq)]
struct Frame {
    commands: Vec<(AgentId, u64)>,
    exits: Vec<(AgentId, Outcome, Villager)>,
    agents: Vec<(AgentId, Villager)>,
    births: Option<u64>,
}

struct History {
    frames: Vec<Frame>,
    events: Vec<String>,
    snapshots: Vec<Snapshot>,
}

fn history(start: &Snapshot, threads: usize, frames: usize) -> History {
    let (trees, realm) = (trees(), SharedBoard::new("realm"));
    let mut stage = Restore::new(start, &trees).board(&realm).into_sharded_stage().unwrap();
    stage.set_threads(threads);
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&events);
    stage
        .add_observer(Observer::new(move |event| heard.lock().unwrap().push(format!("{event:?}"))));

    let (mut village, mut snapshots) = (Arc::new(Vec::new()), Vec::new());
    let frame = |_| {
        *Arc::get_mut(&mut village).unwrap() = stage.agents().map(|(id, _)| id).collect();
        let commands = stage.tick(&village, FRAME);
        snapshots.push(stage.snapshot().unwrap());
        Frame {
            commands,
            exits: stage.drain_exits().map(|(id, exit)| (id, exit.outcome, exit.agent)).collect(),
            agents: stage.agents().map(|(id, villager)| (id, villager.clone())).collect(),
            births: realm.get(&BIRTHS),
        }
    };
    let frames = (0..frames).map(frame).collect();
    let events = events.lock().unwrap().clone();
    History { frames, events, snapshots }
}

#[test]
fn any_number_of_threads_gives_the_same_history() {
    let start = founding();
    let alone = history(&start, 1, FRAMES);
    let outcomes = || alone.frames.iter().flat_map(|frame| &frame.exits).map(|exit| exit.1);
    assert!(outcomes().any(|it| it == Ok(())) && outcomes().any(|it| it == Err(Halt::Stopped)));
    let last = alone.frames.last().unwrap();
    let born = outcomes().count() + last.agents.len() - start.ids().count();
    assert!(born > 20);
    assert_eq!(last.births, Some(born as u64), "an update was lost");

    for threads in [2, 3, 8] {
        let together = history(&start, threads, FRAMES);
        for (frame, (together, alone)) in together.frames.iter().zip(&alone.frames).enumerate() {
            assert_eq!(together, alone, "frame {frame} on {threads} threads");
        }
        assert!(together.events == alone.events, "events differ on {threads} threads");
        assert!(together.snapshots == alone.snapshots, "snapshots differ on {threads} threads");
    }
}

#[test]
fn a_move_changes_nothing() {
    let stayed = history(&founding(), 1, FRAMES);
    for moved_after in (0..FRAMES - 10).step_by(4) {
        let bytes = stayed.snapshots[moved_after].to_bytes();
        let moved = history(&Snapshot::from_bytes(&bytes).unwrap(), 3, 10);
        for (moved, stayed) in moved.frames.iter().zip(&stayed.frames[moved_after + 1..]) {
            assert_eq!(moved, stayed, "after a move on frame {moved_after}");
        }
    }
}

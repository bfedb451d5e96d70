//! What heirs are sent, and what it costs. `--nocapture` shows the figures.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroI32;

use arborway::migration::{Peer, PeerError, SaveError};
use arborway::{FormatError, Stage};
use fastrand::Rng;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cave::{self, Bugs, Cave, DT, POSE, Thing};
use super::session::Session;

/// Of one heir's stream.
#[derive(Debug)]
struct Figures {
    bytes_a_second: usize,
    updates_a_second: f32,
    most_frames_behind: u64,
}

/// Plays until the heir has the game, and then for `seconds`. Each of its copies must be a frame
/// that the host had.
fn measure(session: &mut Session, seconds: u64, mut work: impl FnMut(&mut Cave)) -> Figures {
    let (mut history, mut seen, mut most_frames_behind) = (BTreeMap::new(), BTreeSet::new(), 0);
    let mut step = |session: &mut Session| {
        session.step(|_, stage: &mut Bugs, cave| {
            work(cave);
            stage.tick(cave, DT);
            // Updates are of every other frame.
            if stage.frames() % 2 == 1 {
                history.insert(stage.frames(), (stage.snapshot().unwrap(), cave.clone()));
            }
        });
        let copy = session.peers[&1].copy()?;
        history.retain(|&frame, _| frame >= copy.snapshot.frames());
        let (snapshot, cave) = &history[&copy.snapshot.frames()];
        assert!(*snapshot == copy.snapshot && *cave == copy.world);
        Some(copy.snapshot.frames())
    };
    assert!((0..200).any(|_| step(session).is_some()), "the heir was never sent the game");
    (0..20).for_each(|_| _ = step(session));
    session.sent_to.clear();
    for _ in 0..seconds * 20 {
        seen.extend(step(session));
        most_frames_behind = session.lag(1).max(most_frames_behind);
    }
    let bytes_a_second = session.sent_to[&1] / seconds as usize;
    let updates_a_second = (seen.len() - 1) as f32 / seconds as f32;
    Figures { bytes_a_second, updates_a_second, most_frames_behind }
}

#[test]
fn an_heir_of_200_bugs_costs_under_30_kb_a_second_at_5_percent_loss() {
    for (tree, name) in ["spitting", "always walking"].into_iter().enumerate() {
        let figures = measure(&mut Session::new(1, 2, (tree, 200)), 10, |_| {});
        println!("200 bugs, {name}: {figures:?}");
        assert!(figures.bytes_a_second < 30_000, "{figures:?}");
        assert!(figures.updates_a_second > 7.0 && figures.most_frames_behind < 12, "{figures:?}");
    }
}

#[test]
fn ten_times_the_bugs_cost_no_more_than_ten_times_as_much() {
    let figures = measure(&mut Session::new(1, 2, (1, 2000)), 2, |_| {});
    println!("2,000 bugs, always walking: {figures:?}");
    assert!(figures.bytes_a_second < 300_000 && figures.most_frames_behind < 50, "{figures:?}");
}

#[test]
fn a_large_world_costs_what_changes_in_it_though_its_records_shift() {
    let mut rng = Rng::with_seed(0);
    let figures = measure(&mut Session::new(1, 2, (0, 0)), 2, |cave| {
        let new = |rng: &mut Rng| Thing { id: rng.u64(..), at: (rng.f32(), rng.f32()), charges: 3 };
        while cave.things.len() < 3000 {
            cave.things.insert(rng.usize(..=cave.things.len()), new(&mut rng));
        }
        cave.things.remove(rng.usize(..3000));
        cave.things[rng.usize(..2999)].charges = rng.u32(..1000);
    });
    println!("3,000 things, three changed a frame: {figures:?}");
    assert!(figures.bytes_a_second < 8_000, "{figures:?}");
}

#[test]
fn the_stream_goes_on_at_30_percent_loss() {
    let mut session = Session::new(1, 2, (0, 200));
    session.loss = 0.3;
    let figures = measure(&mut session, 5, |_| {});
    assert!(figures.bytes_a_second < 40_000 && figures.most_frames_behind < 40, "{figures:?}");
}

#[test]
fn an_heir_that_is_gone_costs_little_and_one_that_is_back_catches_up() {
    let mut session = Session::new(1, 2, (1, 50));
    session.play(40);
    session.cut_off = [1].into();
    session.play(20);
    session.sent_to.clear();
    session.play(20);
    assert!(session.sent_to[&1] < 600, "{:?}", session.sent_to);

    session.cut_off.clear();
    session.play(25);
    assert!(session.lag(1) < 10);
    // Its process is started again.
    session.launch(1);
    session.name(0);
    session.play(30);
    assert!(session.lag(1) < 10);
}

#[test]
fn a_game_past_16_mib_is_refused_by_its_own_host() {
    let mut host = Peer::<(), String>::new(0, |_, _| unreachable!());
    host.start(Stage::new(), "x".repeat(16 << 20));
    let refusal = host.frame(DT, |_, _| {}).unwrap_err();
    assert!(matches!(refusal, PeerError::Save(SaveError::Format(FormatError::TooLarge { .. }))));
}

/// Below zero it does not encode, and at zero it does not decode.
#[derive(Serialize, Deserialize)]
struct Fickle(#[serde(serialize_with = "unless_negative", deserialize_with = "unless_zero")] i32);

fn unless_negative<S: Serializer>(number: &i32, serializer: S) -> Result<S::Ok, S::Error> {
    u32::try_from(*number).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

fn unless_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i32, D::Error> {
    NonZeroI32::deserialize(deserializer).map(NonZeroI32::get)
}

#[test]
fn a_frame_that_does_not_load_or_save_holds_up_neither_the_stream_nor_a_hand_over() {
    let mut peers = [0, 1].map(|id| Peer::new(id, |saved, _| Stage::<(), _>::restore(saved, [])));
    peers[0].start(Stage::new(), Fickle(0));
    let mut errors = Vec::new();
    for (named, world) in [(0, 0), (0, 0), (0, 7), (0, -1), (1, 8), (1, 8)] {
        peers.iter_mut().for_each(|peer| peer.set_lobby(named, [0, 1]));
        for me in [0, 1] {
            let played = peers[me].frame(DT * 2, |_, fickle| fickle.0 = [world, fickle.0][me]);
            errors.extend(played.err());
            for (_, bytes) in peers[me].outgoing() {
                errors.extend(peers[1 - me].receive(me as u64, &bytes).err());
            }
        }
    }
    use PeerError::{Message, Save};
    assert!(matches!(errors[..], [Message { .. }, Message { .. }, Save(_), Save(_)]), "{errors:?}");
    assert_eq!((peers[0].is_host(), peers[1].world().unwrap().0), (false, 7));
}

/// As the manual sends them: for each frame, those that have changed or have come or gone.
#[test]
fn the_cues_of_25_nearby_bugs_cost_under_2_kb_a_second() {
    let (mut stage, mut cave) = cave::new_game(&cave::trees()[0], 200);
    let (mut known, mut bytes) = (BTreeSet::new(), 0);
    for _ in 0..20 * 20 {
        stage.tick(&mut cave, DT);
        let mut bugs: Vec<_> = stage.agents().collect();
        bugs.sort_by_key(|(_, bug)| (bug.x - 100.0).hypot(bug.y - 100.0).to_bits());
        let near: BTreeSet<_> = bugs.into_iter().take(25).map(|(id, _)| id).collect();
        let changed = stage.cue_changes().filter(|id| near.contains(id));
        let cues = |id| near.contains(&id).then(|| stage.cues(id, &POSE));
        let news = changed.chain(&near ^ &known).map(|id| (id, cues(id)));
        bytes += postcard::to_stdvec(&(stage.now(), news.collect::<Vec<_>>())).unwrap().len();
        known = near;
    }
    println!("the cues of 25 bugs: {} bytes a second", bytes / 20);
    assert!((200..2000).contains(&(bytes / 20)));
}

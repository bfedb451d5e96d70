//! Who hosts: take-overs, hand-overs and rival claims.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use arborway::migration::{Peer, PeerError};
use arborway::prelude::*;

use super::cave::{self, Bug, Cave, DT, POSE};
use super::session::Session;

fn settled(seed: u64) -> Session {
    let mut session = Session::new(seed, 3, (0, 10));
    session.play(60);
    session
}

/// Plays on, and gives who played which frames.
fn frames_played(session: &mut Session, steps: u32) -> Vec<(u64, u64)> {
    let mut played = Vec::new();
    for _ in 0..steps {
        session.step(|id, stage, cave| {
            played.push((id, stage.frames()));
            stage.tick(cave, DT);
        });
    }
    played
}

/// Plays on, and marks one peer's game so that it cannot pass for the unmoved one.
fn play_marking(session: &mut Session, marked: u64, steps: u32) {
    for _ in 0..steps {
        session.step(|id, stage, cave| {
            cave.paid += 1000 * u32::from(id == marked);
            stage.tick(cave, DT);
        });
    }
}

/// The only host's game is where one that had never moved would be.
#[track_caller]
fn assert_unmoved(session: &Session, host: u64) {
    assert_eq!(session.hosts(), [host]);
    assert!(session.peers.values().all(|peer| peer.host() == Some(host)));
    let (found, world) = (session.peers[&host].stage().unwrap(), session.peers[&host].world());
    let (mut stage, mut cave) = cave::new_game(&session.trees[0], 10);
    (0..found.frames()).for_each(|_| stage.tick(&mut cave, DT));
    assert!(cave.landed > 0 && Some(&cave) == world && stage.agents().eq(found.agents()));
    assert!(stage.agents().all(|(id, _)| stage.cues(id, &POSE) == found.cues(id, &POSE)));
}

#[test]
fn an_heir_carries_on_from_a_crash_after_half_a_second() {
    for seed in 0..5 {
        let mut session = settled(seed);
        session.peers.remove(&0);
        session.name(2);
        let played = frames_played(&mut session, 80);
        assert!((60..=72).contains(&played.len()) && played[0].1 >= 52, "{played:?}");
        assert_unmoved(&session, 2);
        assert!(session.lag(1) < 10 && session.errors.is_empty());
    }
}

#[test]
fn a_host_that_is_no_longer_named_hands_over_with_no_frame_lost_or_repeated() {
    for seed in 0..8 {
        let mut session = settled(seed);
        session.loss = 0.2;
        let lost = session.peer(0).lost();
        // The heir hears first.
        session.peer(1).set_lobby(1, 0..3);
        let mut played = frames_played(&mut session, 15);
        session.name(1);
        played.extend(frames_played(&mut session, 60));
        assert!(played.iter().map(|it| it.1).eq(60..60 + played.len() as u64), "{played:?}");
        assert_eq!((played[14].0, played[15].0, lost.is_cancelled()), (0, 1, true));
        assert_unmoved(&session, 1);
        assert!(session.lag(0) < 20);
    }
}

#[test]
fn a_host_can_quit_before_the_lobby_has_chosen_its_heir() {
    for seed in 0..8 {
        let mut session = settled(seed);
        session.peer(0).quit();
        while session.peer(0).is_host() {
            assert_eq!((frames_played(&mut session, 1), &session.errors), (vec![], &vec![]));
        }
        session.peers.remove(&0);
        session.name(1 + seed % 2);
        assert_eq!(frames_played(&mut session, 1), [(1 + seed % 2, 60)]);
    }
}

#[test]
fn a_peer_that_has_just_joined_can_be_handed_the_game() {
    let mut session = settled(0);
    session.launch(7);
    session.name(7);
    assert_eq!(frames_played(&mut session, 80)[0], (7, 60));
    assert_unmoved(&session, 7);
}

#[test]
fn a_host_whose_heir_never_comes_says_so_and_can_be_named_again() {
    let mut session = settled(0);
    session.cut_off = [0].into();
    session.peer(0).set_lobby(1, 0..3);
    session.play(103);
    assert_eq!(session.errors[0], (0, PeerError::NoTakeOver));
    session.cut_off.clear();
    session.name(0);
    assert_eq!(frames_played(&mut session, 60)[0], (0, 60));
    assert_unmoved(&session, 0);
}

#[test]
fn of_two_claimants_one_wins_for_all_and_the_other_is_suspended() {
    for seed in 0..5 {
        let mut session = Session::new(seed, 4, (0, 10));
        session.play(60);
        session.peers.remove(&0);
        session.name(1);
        session.cut_off = [2].into();
        session.peer(2).set_lobby(2, 1..4);
        session.play(30);
        let epochs = [1, 2].map(|id| session.peers[&id].stage().unwrap().epoch());
        let lost = [1, 2].map(|id| session.peers[&id].lost());
        assert!(epochs[0] < epochs[1]);

        // Each goes on believing its own lobby.
        session.cut_off.clear();
        let mut followed = vec![session.peer(3).host()];
        for _ in 0..80 {
            session.play(1);
            followed.push(session.peer(3).host());
        }
        followed.dedup();
        assert_eq!(followed, [Some(1), Some(2)]);
        assert_eq!(lost.map(|token| token.is_cancelled()), [true, false]);
        assert_unmoved(&session, 2);

        session.name(1);
        session.play(40);
        assert_unmoved(&session, 1);
    }
}

#[test]
fn a_peer_that_played_alone_does_not_bring_its_game_back() {
    let mut session = settled(0);
    session.cut_off = [2].into();
    session.peer(2).set_lobby(2, [2]);
    play_marking(&mut session, 2, 40);
    assert_eq!(session.hosts(), [0, 2]);
    session.cut_off.clear();
    session.name(0);
    assert_eq!(frames_played(&mut session, 40).len(), 40);
    assert_unmoved(&session, 0);
    assert!(session.lag(2) < 10);
}

#[test]
fn an_old_host_that_is_named_as_it_comes_back_takes_the_others_game() {
    let mut session = settled(0);
    session.cut_off = [0].into();
    [1, 2].into_iter().for_each(|id| session.peer(id).set_lobby(1, [1, 2]));
    play_marking(&mut session, 0, 80);
    session.cut_off.clear();
    session.name(0);
    session.play(40);
    assert_unmoved(&session, 0);
}

#[test]
fn a_host_that_the_lobby_has_dropped_is_not_waited_for() {
    let mut session = settled(0);
    [1, 2].into_iter().for_each(|id| session.peer(id).set_lobby(1, [1, 2]));
    session.play(30);
    assert_eq!((session.hosts(), session.peer(2).host()), (vec![0, 1], Some(1)));
}

#[test]
fn an_heirs_own_long_frame_is_not_the_hosts_silence() {
    let mut session = settled(0);
    session.peer(1).set_lobby(1, 0..3);
    for dt in [DT * 40, DT] {
        session.peer(1).frame(dt, |_, _| panic!("it took over")).unwrap();
    }
}

#[test]
fn a_host_that_quits_unheard_gives_up_after_five_seconds() {
    let mut session = settled(0);
    session.cut_off = [0].into();
    session.peer(0).quit();
    session.play(110);
    assert_eq!((session.hosts(), session.errors), (vec![], vec![(0, PeerError::NoTakeOver)]));
}

#[test]
fn a_host_that_is_started_again_with_a_new_game_is_followed() {
    for seed in 0..8 {
        let mut session = settled(seed);
        session.launch(0);
        let (stage, cave) = cave::new_game(&session.trees[0], 3);
        session.peer(0).start(stage, cave);
        session.name(0);
        session.play(40);
        assert_eq!(session.peer(1).copy().unwrap().snapshot.ids().count(), 3);
    }
}

#[test]
fn a_named_peer_that_cannot_host_says_why() {
    let mut session = settled(0);
    session.peers.insert(1, Peer::new(1, |snapshot, _| Stage::restore(snapshot, [])));
    session.name(0);
    session.play(40);
    session.peers.remove(&0);
    session.launch(3);
    for named in [1, 3] {
        session.name(named);
        session.play(25);
    }
    session.errors.dedup();
    assert!(matches!(session.errors[..], [(1, PeerError::Restore(_)), (3, PeerError::NoCopy)]));
    assert!(session.peer(1).copy().is_some() && session.peer(1).lost().is_cancelled());
    session.name(2);
    session.play(60);
    assert_unmoved(&session, 2);
}

#[test]
fn agents_that_live_on_elsewhere_are_dropped_silently() {
    struct Guard(Arc<AtomicU32>);

    impl Drop for Guard {
        fn drop(&mut self) {
            let is_silent = Cx::<Bug, Cave>::current().is_suspending();
            self.0.fetch_add(if is_silent { 1 } else { 100 }, Ordering::Relaxed);
        }
    }

    let drops = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&drops);
    let guarded = action("guarded", async move |cx: Cx<Bug, Cave>| {
        let _guard = Guard(counted);
        cx.wait(DT * 999).await
    });
    let mut session = Session::empty(0);
    session.trees[0] = Tree::new("guarded", guarded);
    session.begin(2, (0, 1));
    session.play(20);
    session.name(1);
    session.play(20);
    session.peers.clear();
    assert_eq!(drops.load(Ordering::Relaxed), 2);
}

#[test]
fn an_outside_call_waits_until_every_heir_has_its_key() {
    let grant = routine("grant", async |r: Routine<Bug, Cave>| {
        r.call("grant", async |_| Ok(())).await?;
        r.with("note", |_, cave| cave.landed += 1)
    });
    for peers in [1, 3] {
        let mut session = Session::empty(0);
        session.trees[0] = Tree::new("grant", grant.clone());
        session.begin(peers, (0, 1));
        session.cut_off = [2].into();
        session.play(40);
        assert_eq!(session.peer(0).world().unwrap().landed, u32::from(peers == 1));
        session.cut_off.clear();
        session.play(40);
        assert_eq!(session.peer(0).world().unwrap().landed, 1);
    }
}

//! The same saving, among peers.

use arborway::bevy::{HostPlugin, LocalPeer};
use arborway::migration::PeerError;
use bevy_app::AppExit;
use bevy_ecs::prelude::*;

use super::every_frame::unmoved;
use super::keep::{FRAMES, keep, trees};
use super::server::*;
use crate::game::*;

in_both_modes!(
    an_heir_carries_on_after_a_crash_at_any_frame,
    the_lobby_passes_the_zone_to_and_fro,
    a_host_that_quits_exits_once_its_heir_has_the_last_frame,
);

fn peer_of(game: &mut Game) -> Mut<'_, LocalPeer> {
    game.world().resource_mut()
}

fn pair<W: TestMode>() -> Vec<(u64, Game)> {
    let trees = trees::<W>();
    let game = |id| (id, keep(HostPlugin::peer(id, &trees).save_every(FRAME), &trees, id * 3));
    let mut peers = vec![game(0), game(1)];
    peer_of(&mut peers[0].1).start();
    peers
}

async fn frame(peers: &mut [(u64, Game)], host: u64) {
    let members: Vec<_> = peers.iter().map(|(id, _)| *id).collect();
    for at in 0..peers.len() {
        let (from, game) = (peers[at].0, &mut peers[at].1);
        peer_of(game).set_lobby(host, members.clone());
        for (to, bytes) in peer_of(game.frames(1)).outgoing() {
            let receiver = peers.iter_mut().find(|(id, _)| *id == to).unwrap();
            peer_of(&mut receiver.1).set_lobby(host, members.clone());
            peer_of(&mut receiver.1).receive(from, &bytes).unwrap();
        }
    }
    tokio::time::sleep(FRAME).await;
}

/// Plays until the peer at this place has played that many frames.
async fn play(peers: &mut [(u64, Game)], place: usize, frames: u64) {
    for _ in 0..100 {
        frame(peers, peers[place].0).await;
        let game = &mut peers[place].1;
        assert_eq!(peer_of(game).take_error(), None);
        if game.status().is_host() && game.frame() >= frames {
            return;
        }
    }
    panic!("it never played frame {frames}");
}

fn an_heir_carries_on_after_a_crash_at_any_frame<W: TestMode>() {
    on_paused_clock(async {
        let unmoved = unmoved::<W>().await;
        for crash_at in 2..FRAMES {
            let mut peers = pair::<W>();
            play(&mut peers, 0, crash_at).await;
            peers.remove(0);
            play(&mut peers, 0, FRAMES).await;
            assert_eq!(peers[0].1.history(), unmoved, "after frame {crash_at}");
        }
    });
}

fn the_lobby_passes_the_zone_to_and_fro<W: TestMode>() {
    on_paused_clock(async {
        let mut peers = pair::<W>();
        for (place, frames) in [(0, 8), (1, 17), (0, FRAMES)] {
            play(&mut peers, place, frames).await;
        }
        assert_eq!(peers[0].1.history(), unmoved::<W>().await);
        assert_eq!(
            peers[0].1.terms(),
            [&format!("new {}", 1_u64 << 32), "Deposed", &format!("saved {}", 3_u64 << 32)]
        );
        assert_eq!(peers[1].1.terms()[1..], ["Deposed"]);
        assert!(peers[1].1.stage::<W>().is_empty());
    });
}

fn a_host_that_quits_exits_once_its_heir_has_the_last_frame<W: TestMode>() {
    on_paused_clock(async {
        let mut peers = pair::<W>();
        play(&mut peers, 0, 5).await;
        peers[0].1.world().write_message(AppExit::Success);
        let frames_to_exit = async {
            for frames in 1..10 {
                frame(&mut peers, 0).await;
                if peers[0].1.0.should_exit().is_some() {
                    return Some(frames);
                }
            }
            None
        };
        assert!(frames_to_exit.await > Some(1));
        assert_eq!((peers[0].1.terms()[1].as_str(), peers[0].1.frame()), ("Released", 6));
        peers.remove(0);
        play(&mut peers, 0, 0).await;
        assert_eq!(peers[0].1.frame(), 7);
    });
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_does_not_list_a_part_says_so_and_does_not_host() {
    let mut peers = pair::<World>();
    peers[1].1 = Game::server(HostPlugin::peer(1, &trees::<World>()));
    play(&mut peers, 0, 4).await;
    peers.remove(0);
    for _ in 0..10 {
        frame(&mut peers, 1).await;
    }
    let error = peer_of(&mut peers[0].1).take_error().unwrap();
    assert!(
        matches!(error, PeerError::Load(_)) && error.to_string().contains("`health`"),
        "{error}"
    );
    assert!(peers[0].1.terms().is_empty());
}

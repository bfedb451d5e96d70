//! What a game does with each stage that a peer hosts.

use std::sync::mpsc;

use arborway::migration::Peer;
use arborway::prelude::*;
use arborway::testing::FRAME;

#[test]
fn each_host_prepares_its_stage_and_only_a_host_s_frame_has_a_result() {
    let (sheep, (sender, prepared)) = (Tree::<()>::new("sheep", idle()), mpsc::channel());
    let mut peers = [0, 1].map(|id| {
        let (sheep, sender) = (sheep.clone(), sender.clone());
        Peer::new(id, move |snapshot, (): &mut ()| Stage::restore(snapshot, [&sheep]))
            .on_host(move |stage| sender.send((id, stage.len())).unwrap())
    });
    let mut stage = Stage::new();
    stage.spawn(&sheep, ());
    peers[0].start(stage, ());

    let mut played = Vec::new();
    for (host, me) in (0..60).map(|frame| frame / 30).flat_map(|host| [(host, 0), (host, 1)]) {
        let peer = &mut peers[me as usize];
        peer.set_lobby(host, [0, 1]);
        played.extend(peer.frame(FRAME, |_, _| me).unwrap());
        for (to, bytes) in peer.outgoing() {
            peers[to as usize].receive(me, &bytes).unwrap();
        }
    }
    played.dedup();
    assert_eq!((played, Vec::from_iter(prepared.try_iter())), (vec![0, 1], vec![(0, 1), (1, 1)]));
}

//! One player's machine, whether or not it is the host.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;
use std::time::{Duration, Instant};

use arborway::migration::Peer;
use arborway::{AgentId, Stage};

use crate::Result;
use crate::game::{self, Cave, Npc, POSE};
use crate::net::{Channel, Net};
use crate::protocol::{Lobby, Report};
use crate::screen::{News, Screen};

const FRAME: Duration = Duration::from_millis(50);

pub(crate) fn play(me: u64) -> Result {
    let mut net = Net::listen(me)?;
    let (mut lobby, mut screen) = (Lobby::join(net.address())?, Screen::default());
    net.connect(&lobby.members)?;

    let trees = game::trees();
    let first = (lobby.host == me).then(|| game::populate(&trees));
    let mut peer = Peer::new(me, move |snapshot, _| Stage::restore(snapshot, &trees));
    first.into_iter().for_each(|stage| peer.start(stage, Cave::default()));

    let (mut in_sight, mut next_frame) = (BTreeMap::new(), Instant::now());
    while lobby.is_open() {
        net.update(FRAME)?;
        peer.set_lobby(lobby.host, lobby.members.keys().copied());
        for (from, bytes) in net.receive(Channel::State) {
            peer.receive(from, &bytes).unwrap_or_else(|error| eprintln!("{error}"));
        }
        peer.frame(FRAME, |stage, cave| {
            stage.tick(cave, FRAME);
            for &player in lobby.members.keys() {
                let known = in_sight.entry((stage.epoch(), player)).or_default();
                let news = news(stage, game::near(stage, player), known);
                net.send(player, Channel::Cues, postcard::to_stdvec(&news).expect("plain data"));
            }
        })?;
        peer.outgoing().into_iter().for_each(|(to, bytes)| net.send(to, Channel::State, bytes));
        for (_, bytes) in net.receive(Channel::Cues) {
            screen.show(postcard::from_bytes(&bytes)?);
        }

        net.flush();
        let (hosted, bytes) = (peer.world().copied(), net.received);
        lobby.report(&Report { hosted, bytes, screen: screen.summary() })?;
        next_frame += FRAME;
        thread::sleep(next_frame.saturating_duration_since(Instant::now()));
    }
    Ok(())
}

/// For a player who has been told of the `known` NPCs, and can now see those that are `near`.
fn news(stage: &Stage<Npc, Cave>, near: BTreeSet<AgentId>, known: &mut BTreeSet<AgentId>) -> News {
    let changed = stage.cue_changes().filter(|id| near.contains(id));
    let ids = changed.chain(&near ^ &*known);
    let cues = ids.map(|id| (id, near.contains(&id).then(|| stage.cues(id, &POSE)))).collect();
    *known = near;
    (stage.epoch(), stage.now(), cues)
}

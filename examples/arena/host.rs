//! The game loop: wait as a standby, play as the host, and wait again.

use std::error::Error;
use std::future::ready;
use std::time::Duration;

use arborway::migration::{Checkpoint, Game, HostError, SaveError, Standby};
use arborway::{FixedRate, Stage};
use tokio_util::sync::CancellationToken;

use crate::debugging::Debugging;
use crate::lobby::{Lobby, Peer};
use crate::npc::Npc;
use crate::trees::{Trees, minion};
use crate::world::World;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// The button moves the world at most this often, so that no player can keep it in the air.
const FRAMES_BETWEEN_MOVES: u64 = 60;
/// How often the trees' files are read.
const FRAMES_BETWEEN_LOOKS: u64 = 20;
/// How often a host that wants to quit offers the world again, after a standby has refused it.
const FRAMES_BETWEEN_OFFERS: u64 = 300;

/// One of the hosts. All that it shares with the others is the store.
pub(crate) struct Host<'a> {
    me: Peer,
    /// How many a new world gets.
    npcs: u32,
    trees: Trees,
    lobby: &'a Lobby,
    debugging: &'a Debugging,
}

impl<'a> Host<'a> {
    pub(crate) fn new(
        me: Peer,
        npcs: u32,
        trees: Trees,
        lobby: &'a Lobby,
        debugging: &'a Debugging,
    ) -> Self {
        Self { me, npcs, trees, lobby, debugging }
    }

    /// Takes the zone whenever it can, until `quit`.
    pub(crate) async fn serve(
        mut self,
        standby: Standby,
        quit: &CancellationToken,
    ) -> Result<(), Box<dyn Error>> {
        let standby = standby.advert(self.me.to_advert()?);
        while let Some(taken) =
            quit.run_until_cancelled(standby.take_over(|last| ready(self.open(last)))).await
        {
            let (host, (mut stage, world)) = taken?;
            self.debugging.attach(&mut stage);
            let mut game = host
                .play(stage, world)
                .max_unsaved(Duration::from_secs(30))
                .max_frame_gap(Duration::from_secs(10))
                .trial_restores(self.trees.all(), Duration::from_secs(60));
            self.play(&mut game, quit).await;
            if game.host().is_held() {
                // Nobody took it, so leave it for whoever comes next.
                let frame = game.stage().frames();
                game.release().await?;
                say!("{}: left the world in the store at frame {frame}", self.me.name);
            }
        }
        Ok(())
    }

    fn open(&mut self, last: Option<Checkpoint>) -> Result<(Stage<Npc, World>, World), SaveError> {
        // The last host may have been running an edit that this one has yet to see.
        self.trees.refresh(&self.me.name);
        match last {
            Some(last) => self.trees.restore(&self.me.name, &last),
            None => Ok(self.trees.populate(self.npcs)),
        }
    }

    /// Plays until the lease has ended or it is time to quit.
    async fn play(&mut self, game: &mut Game<Npc, World>, quit: &CancellationToken) {
        let (name, epoch, first) =
            (self.me.name.clone(), game.host().epoch(), game.stage().frames());
        say!("{name}: host in epoch {epoch}, from frame {first}");
        self.lobby.begin_term(game);

        let mut rate = FixedRate::new(FRAME);
        let (mut next_move, mut next_offer, mut was_ok) =
            (first + FRAMES_BETWEEN_MOVES, None, true);
        loop {
            let dt = rate.next_frame().await;
            let played = game.frame(|stage, world| {
                if stage.frames() % FRAMES_BETWEEN_LOOKS == 0 {
                    self.trees.reload(&name, stage, world);
                }
                world.advance(stage, &self.lobby.take_inputs(), dt);
                stage.tick(world, dt);
                for (id, exit) in stage.drain_exits().filter(|(_, exit)| !minion::is_expected(exit))
                {
                    say!("{name}: the tree of NPC {id} ended: {exit:?}");
                }
            });
            if let Err(loss) = played {
                return say!("{name}: standby, because {loss}");
            }
            self.lobby.show(game);

            let health = game.host().health();
            if was_ok && !health.is_ok() {
                say!("{name}: a take-over would lose work: {health:?}");
            }
            was_ok = health.is_ok();

            let frame = game.stage().frames();
            let is_quitting = quit.is_cancelled() && next_offer.is_none_or(|next| frame >= next);
            if is_quitting || (frame >= next_move && self.lobby.take_move_request()) {
                next_move = frame + FRAMES_BETWEEN_MOVES;
                match self.hand_over(game).await {
                    Ok(()) => return,
                    Err(_) if !is_quitting => {}
                    // Nobody else can play the world, so this host goes on until somebody can.
                    Err(error)
                        if next_offer.is_some()
                            || matches!(error, HostError::NotAccepted { refused: true, .. }) =>
                    {
                        next_offer = Some(frame + FRAMES_BETWEEN_OFFERS);
                    }
                    Err(_) => return,
                }
            }
        }
    }

    async fn hand_over(&self, game: &mut Game<Npc, World>) -> Result<(), HostError> {
        let (name, frame) = (&self.me.name, game.stage().frames());
        self.lobby.pause();
        let heir = game.hand_over().await;
        match &heir {
            Ok(heir) => {
                self.lobby.announce_heir(heir);
                say!("{name}: handed over at frame {frame}");
            }
            Err(error) => say!("{name}: {error}"),
        }
        heir.map(drop)
    }
}

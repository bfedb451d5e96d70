//! A zone's end of its borders: the letters that it sends, and the agents that it lets in.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::MAX_SHARDS;
use super::sending::send;
use super::{Arrival, BorderError};
use crate::driver::playable::Playable;
use crate::driver::restore::import::Renamed;
use crate::driver::stage::border::BorderState;
use crate::engine::context::tick::OpenBorder;
use crate::model::names::Zone;
use crate::recording::step::{Step, cut};
use crate::snapshot::crossings::{Letter, Party};
use crate::{AgentId, Restore, RestoreError, Snapshot, Stage, Tree};

type Hook<S, World> = Box<dyn FnMut(&mut S, &mut World, &mut Arrival) + Send>;
type SendParty<S, World> = fn(&mut S, Vec<AgentId>, &Zone, &mut World) -> Result<(), BorderError>;
/// All the shards, and the number of one.
type Place<'a, A, W> = (&'a mut [Stage<A, W>], usize);
type Import<A, W> =
    fn(&Snapshot, &[Tree<A, W>], Place<'_, A, W>, &mut Arrival) -> Result<(), RestoreError>;

/// A zone's end of its borders, for a game that carries bytes between its zones by itself. To have
/// the store carry them, use [`Game::on_arrival`](crate::migration::Game::on_arrival) instead.
///
/// The bytes are *letters*. A link may lose, repeat and reorder them, since a letter is sent again
/// until it is answered.
///
/// A letter waits until what it says is in a durable snapshot. A [`Game`](crate::migration::Game) sees
/// to that. A game that saves its stage in another way must [confirm](Stage::keep_checkpoints) its
/// snapshots, or else letters wait for nothing, and a crash can lose or double agents.
///
/// ```
/// use arborway::migration::{Border, Zone};
/// use arborway::{prelude::*, testing::FRAME};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let walker: Tree<u32> = Tree::new("walker", forever(effect("walk", |x: &mut u32, _| *x += 1)));
/// let (mut west, mut east) = (Stage::new(), Stage::new());
/// let mut west_border = Border::new(Zone::new("west")?, &mut west, [&walker], |_, _, _| {});
/// let mut east_border = Border::new(Zone::new("east")?, &mut east, [&walker], |stage, _, arrival| {
///     arrival.agents().iter().for_each(|&id| *stage.agent_mut(id).unwrap() -= 100);
/// });
///
/// let id = west.spawn(&walker, 100);
/// let name = west.lifelong_id(id).unwrap();
/// west.send_to_zone([id], &Zone::new("east")?, &mut ())?;
/// for (_east, letter) in west_border.outgoing(&mut west, &mut ()) {
///     east_border.receive(&letter, &mut east, &mut ())?;
/// }
/// east.tick(&mut (), FRAME);
/// assert_eq!((west.len(), east.agent(east.find(name).unwrap())), (0, Some(&1)));
/// # Ok(()) }
/// ```
pub struct Border<A: 'static, W: 'static = (), S: Playable<A, W> = Stage<A, W>> {
    zone: Zone,
    trees: Vec<Tree<A, S::View>>,
    hook: Hook<S, S::World>,
    /// Taken where `A` is known to be a serde type.
    import: Import<A, S::View>,
    send: SendParty<S, S::World>,
}

impl<A: Send + 'static, W: 'static, S: Playable<A, W>> Border<A, W, S> {
    /// Opens the borders of `zone`, which `stage` plays. Make one after each restore.
    ///
    /// Each arriving agent's tree is found among `trees` by its name, and hot reloads are followed.
    /// `on_arrival` is called for each party, once it is on the stage.
    pub fn new<'a>(
        zone: Zone,
        stage: &mut S,
        trees: impl IntoIterator<Item = &'a Tree<A, S::View>>,
        on_arrival: impl FnMut(&mut S, &mut S::World, &mut Arrival) + Send + 'static,
    ) -> Self
    where
        A: Serialize + DeserializeOwned,
    {
        Self::state(stage).is_open = true;
        for shard in stage.stages_mut() {
            let wanted = shard.tick.border.take().map(|old| old.wanted).unwrap_or_default();
            shard.tick.border = Some(Box::new(OpenBorder { zone: zone.clone(), wanted }));
        }
        let trees = trees.into_iter().cloned().collect();
        Self { zone, trees, hook: Box::new(on_arrival), import, send: send::<A, W, S> }
    }

    fn state(stage: &mut S) -> &mut BorderState {
        &mut stage.stages_mut()[0].border
    }

    /// The letters that are due, each with the zone that it is for. Call it at the end of each frame.
    ///
    /// Agents that have [asked to go](crate::Routine::go_to_zone) leave meanwhile, and those that have
    /// come back and are waiting may be let in.
    #[must_use]
    pub fn outgoing(&mut self, stage: &mut S, world: &mut S::World) -> Vec<(Zone, Vec<u8>)> {
        let borders = stage.stages().iter().filter_map(|shard| shard.tick.border.as_ref());
        for (id, to, reply) in borders.flat_map(|it| it.wanted.take()).collect::<Vec<_>>() {
            // It has been stopped since, or has left with its owner.
            if !reply.is_closed()
                && let Err(error) = (self.send)(stage, vec![id], &to, world)
            {
                let _ = reply.send(error.into());
            }
        }

        let now = stage.stages()[0].tick.now;
        for _ in 0..Self::state(stage).returns_due(now) {
            let Some((from, party)) = Self::state(stage).next_returned() else { break };
            if self.admit(&from, &party, stage, world).is_err() {
                Self::state(stage).keep_returned(from, party);
            }
        }

        let shards = stage.stages_mut();
        // A snapshot with the present mark may have been taken already.
        let mark = shards[0].tick.mark.wrapping_add(1);
        if shards[0].border.await_snapshot(mark) {
            shards.iter_mut().for_each(|shard| shard.tick.mark = mark);
        }
        let durable = shards[0].tick.durable.as_ref().map_or(u64::MAX, |mark| *mark.borrow());
        let letters = shards[0].border.letters(&self.zone, durable, now);
        letters.into_iter().map(|letter| (letter.to.clone(), letter.to_bytes())).collect()
    }

    /// Reads a letter, between ticks. Any agents in it that are new are put on the stage, and shown to
    /// the hook. Those that do not fit the trees are sent back.
    ///
    /// # Errors
    ///
    /// If it is damaged, or is for another zone.
    pub fn receive(
        &mut self,
        letter: &[u8],
        stage: &mut S,
        world: &mut S::World,
    ) -> Result<(), BorderError> {
        let letter = Letter::from_bytes(letter)?;
        if letter.to != self.zone {
            return Err(BorderError::OtherZone(letter.to));
        }
        Self::state(stage).hear(&letter);
        let Letter { from, series, parties, .. } = letter;
        for (number, party) in parties {
            if Self::state(stage).take(&from, series, number)
                && let Err(reason) = self.admit(&from, &party, stage, world)
            {
                self.turn_away(&from, party, reason, stage);
            }
        }
        Ok(())
    }

    fn turn_away(&self, from: &Zone, party: Arc<Party>, reason: String, stage: &mut S) {
        let (zone, epoch) = (&self.zone, stage.stages()[0].tick.epoch);
        if party.refusal.is_some() {
            tracing::warn!(target: "arborway", %zone, %from, reason, "agents that have come back must wait");
            return Self::state(stage).keep_returned(from.clone(), party);
        }
        let party = Party { refusal: Some(reason), ..Arc::unwrap_or_clone(party) };
        Self::state(stage).queue(from, party, epoch);
    }

    /// Puts a party on the stage, or else says why not.
    fn admit(
        &mut self,
        from: &Zone,
        party: &Party,
        stage: &mut S,
        world: &mut S::World,
    ) -> Result<(), String> {
        let zone = &self.zone;
        let fault = |reason: String| {
            tracing::error!(target: "arborway", %zone, %from, reason, "agents cannot be let in");
            reason
        };
        let mut arrival = Arrival {
            from: from.clone(),
            agents: Vec::new(),
            returned: party.refusal.clone(),
            misfits: Vec::new(),
            new_boards: Vec::new(),
            refusal: None,
        };
        let snapshot =
            Snapshot::from_bytes(&party.snapshot.0).map_err(|it| fault(it.to_string()))?;
        let shards = stage.stages_mut();
        let emptiest =
            (0..shards.len().min(MAX_SHARDS)).min_by_key(|&shard| shards[shard].len()).unwrap_or(0);
        (self.import)(&snapshot, &self.trees, (shards, emptiest), &mut arrival)
            .map_err(|cause| fault(cause.to_string()))?;

        let shard = &shards[emptiest];
        for &id in &arrival.agents {
            shard.record_plainly(
                id,
                &Step::CameFrom(from.as_str(), party.refusal.as_deref().map(cut)),
            );
            if let (Some(reason), Ok(it)) = (&party.refusal, shard.get(id)) {
                it.agent.state.lasting(|lasting| lasting.refusal = Some(reason.clone()));
            }
        }

        (self.hook)(stage, world, &mut arrival);
        let Arrival { agents, new_boards, refusal, returned, .. } = arrival;
        let copies = stage.stages_mut()[emptiest].note_rebinding(&agents, &new_boards);
        // Nobody would write to such a copy again, so its agents would act on old news for ever.
        let stale = party.zone_boards.iter().find(|name| copies.contains(&name.as_str()));
        let stale = stale.filter(|_| returned.is_none()).map(|name| {
            format!("their shared board `{name}` is kept by zone {from}; bind another in its place")
        });
        let is_known_to_game = refusal.is_none();
        let Some(reason) = refusal.or_else(|| stale.map(fault)) else { return Ok(()) };
        if agents.iter().any(|&id| stage.stages()[emptiest].agent(id).is_none()) {
            // The party would go back whole, and those would exist twice.
            tracing::error!(target: "arborway", %zone, %from, reason, "a party cannot be refused, since the hook has made some of it leave");
            return Ok(());
        }
        agents.iter().for_each(|&id| {
            stage.stages()[emptiest].record_plainly(id, &Step::TurnedAway(cut(&reason)))
        });
        let exits = stage.exits_mut().len();
        stage.suspend_now(&agents, world);
        if !is_known_to_game {
            stage.exits_mut().truncate(exits);
        }
        Err(reason)
    }
}

fn import<A: DeserializeOwned + Send + 'static, W: 'static>(
    snapshot: &Snapshot,
    trees: &[Tree<A, W>],
    (shards, number): Place<'_, A, W>,
    arrival: &mut Arrival,
) -> Result<(), RestoreError> {
    let trees: Vec<_> = trees.iter().map(|tree| shards[number].after_reloads(tree)).collect();
    let mut misfits = Vec::new();
    let mut restore = Restore::new(snapshot, &trees);
    for (name, _) in &snapshot.0.boards {
        // Another shard may be the only one to have it.
        if let Some(board) = shards.iter_mut().find_map(|shard| shard.find_board(name)) {
            restore = restore.board(&board);
        }
    }
    let is_return = arrival.returned.is_some();
    // Elsewhere they are sent back, since their own zone's build is likely to fit.
    if is_return {
        restore = restore.restart_misfits(|_, misfit| misfits.push(misfit.clone()));
    }
    let Renamed { agents, new_boards } =
        restore.import_renaming(&mut shards[number], is_return, Default::default(), |_| {})?;
    for misfit in misfits {
        tracing::warn!(target: "arborway", %misfit, "an agent that has come back starts from the top");
        arrival.misfits.extend(misfit.agent().map(|old| (agents[&old], misfit.clone())));
    }
    arrival.agents = agents.into_values().collect();
    arrival.new_boards = new_boards.into_iter().map(|it| (it.name().to_owned(), it)).collect();
    Ok(())
}

impl<A, W, S: Playable<A, W>> fmt::Debug for Border<A, W, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Border").field("zone", &self.zone).finish_non_exhaustive()
    }
}

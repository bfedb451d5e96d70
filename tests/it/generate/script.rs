//! What the game does to a stage between frames.

use arborway::prelude::*;
use fastrand::Rng;

use super::{FEW, FLAGS, MAIL, Trees, World, grow};
use crate::support::FRAME;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cue {
    Input(usize, bool),
    /// Spawns an agent on this tree, under the shared board.
    Spawn(usize),
    /// Something done to one agent, picked by its place among those there are.
    To(usize, Call),
    Flush,
    /// The next leaf to log a deed panics. It is never among the random cues.
    Curse,
    /// Cancels the tokens that agents have been given so far. It is not among them either.
    CancelTokens,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Call {
    SetKey(usize, bool),
    Send(u32),
    Pause,
    Resume,
    Interval(u32),
    Recheck,
    Switch(usize),
    RequestStop,
    RequestStopWithin(u32),
    ForceStop,
    /// These two give the agent a token. A snapshot holds none, so they are never random cues.
    RequestStopOnToken,
    ForceStopOnToken,
    /// The node is picked by its place: among the spec's for a start, and else among those running.
    Order {
        node: usize,
        order: Order,
        is_silent: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Order {
    Start,
    RequestStop,
    End(Outcome),
}

impl Cue {
    /// The cues before one frame.
    pub(super) fn some(rng: &mut Rng, trees: usize) -> Vec<Self> {
        (0..rng.usize(..3)).map(|_| Self::any(rng, trees)).collect()
    }

    fn any(rng: &mut Rng, trees: usize) -> Self {
        let few = rng.usize(..FEW);
        let call = match rng.u8(..64) {
            0..16 => return Self::Input(few, rng.bool()),
            16..19 => return Self::Spawn(few % trees),
            19..21 => return Self::Flush,
            21..35 => Call::SetKey(few, rng.bool()),
            35..40 => Call::Send(rng.u32(..100)),
            40..42 => Call::Pause,
            42..48 => Call::Resume,
            48..50 => Call::Interval(rng.u32(..5)),
            50..53 => Call::Recheck,
            53..55 => Call::Switch(few % trees),
            55 => Call::RequestStop,
            56 if rng.bool() => Call::RequestStopWithin(rng.u32(..3)),
            56 => Call::ForceStop,
            _ => Call::Order {
                node: rng.usize(..1000),
                order: [Order::Start, Order::RequestStop, Order::End(grow::outcome(rng))][few],
                is_silent: rng.u8(..4) == 0,
            },
        };
        Self::To(rng.usize(..1000), call)
    }

    /// Returns the stage's refusal, if there is one.
    pub(crate) fn give(
        self,
        stage: &mut Stage<u32, World>,
        world: &mut World,
        trees: &Trees,
        shared: &SharedBoard,
    ) -> Option<String> {
        match self {
            Self::Input(input, value) => world.set_input(input, value),
            Self::Spawn(tree) => {
                let id = stage.spawn(&trees.0[tree], 0);
                stage.share_board(id, shared).unwrap();
            }
            Self::To(place, call) => {
                let id = agent_at(place, stage)?;
                return call.make(stage, id, world, trees).err().map(|refusal| refusal.to_string());
            }
            Self::Flush => stage.flush(world),
            Self::Curse => world.curse(),
            Self::CancelTokens => world.cancel_tokens(),
        }
        None
    }
}

pub(crate) fn agent_at(place: usize, stage: &Stage<u32, World>) -> Option<AgentId> {
    stage.agents().nth(place % stage.len().max(1)).map(|(id, _)| id)
}

impl Call {
    pub(crate) fn is_a_stop(self) -> bool {
        matches!(self, Self::RequestStop | Self::RequestStopWithin(_) | Self::ForceStop)
    }

    fn make(
        self,
        stage: &mut Stage<u32, World>,
        id: AgentId,
        world: &World,
        trees: &Trees,
    ) -> Result<(), Box<dyn std::error::Error>> {
        match self {
            Self::SetKey(key, value) => stage.board(id).unwrap().set(&FLAGS[key], value),
            Self::Send(mail) => stage.send(id, &MAIL, mail)?,
            Self::Pause => stage.pause(id)?,
            Self::Resume => stage.resume(id)?,
            Self::Interval(frames) => stage.set_interval(id, FRAME * frames)?,
            Self::Recheck => stage.recheck(id)?,
            Self::Switch(tree) => stage.switch_tree(id, &trees.0[tree])?,
            Self::RequestStop => stage.request_stop(id)?,
            Self::RequestStopWithin(frames) => stage.request_stop_within(id, FRAME * frames)?,
            Self::ForceStop => stage.force_stop(id)?,
            Self::RequestStopOnToken => stage.request_stop_on(id, world.token())?,
            Self::ForceStopOnToken => stage.force_stop_on(id, world.token())?,
            Self::Order { node, order, is_silent } => {
                let nodes = match order {
                    Order::Start => trees.nodes_of(&stage.tree(id).unwrap()),
                    _ => stage.running(id),
                };
                let node = nodes.get(node % nodes.len().max(1)).ok_or("nothing is running")?;
                let control = stage.node(id, &node.path())?;
                let control = if is_silent { control.silently() } else { control };
                match order {
                    Order::Start => control.start()?,
                    Order::RequestStop => control.request_stop()?,
                    Order::End(outcome) => control.end(outcome)?,
                }
            }
        }
        Ok(())
    }
}

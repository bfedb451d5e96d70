//! The check, its options, and which plays it compares.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::difference::Difference;
use super::play::{Input, Plays};
use super::sample::single_moves;
use super::state::State;
use crate::Tree;
use crate::testing::trial::Trial;

/// How long a play lasts, unless the tree ends or the check is told otherwise.
const FRAMES: u32 = 10_000;

/// How often the plays are repeated before a move is blamed for a difference.
const REPEATS: usize = 8;

impl<A: Serialize + DeserializeOwned + Send + 'static, W: 'static> Trial<A, W> {
    /// Checks that a tree does the same whether or not it [moves](Self::migrate) to another host.
    ///
    /// `start` is called for each play. It makes a trial that has run no frame, with an agent, a
    /// world and shared boards that no other play has touched.
    ///
    /// ```
    /// use arborway::prelude::*;
    /// use arborway::testing::{FRAME, Trial};
    ///
    /// async fn cast(r: Routine<u32>) -> Outcome {
    ///     r.with("pay", |mana, _| *mana -= 10)?;
    ///     r.wait(FRAME * 8).await
    /// }
    /// Trial::across_moves(|| Trial::new(routine("cast", cast), 100)).assert_same();
    /// ```
    pub fn across_moves<'a>(start: impl Fn() -> Self + 'a) -> MoveCheck<'a, A, W> {
        let plays =
            Plays { start: Box::new(start), inputs: Vec::new(), trees: Vec::new(), frames: FRAMES };
        MoveCheck { plays, view: Box::new(|world, show| show(world)) }
    }
}

/// Plays a tree with and without moves, and compares the plays after every frame. Made by
/// [`Trial::across_moves`].
///
/// It compares the outcome, the error's text and the events of the trial's agent; the data and
/// boards of every agent, as they are saved; and the `Debug` form of `V`, which is the world or a
/// [view of it](Self::compare_world).
///
/// # Bounds
///
/// A play lasts until the tree ends, or for 10,000 [frames](Self::frames). One play moves after
/// every frame. The others move once: after each frame in turn if there are at most 500, and
/// otherwise after a sample of frames, so that they come to about 250,000 frames in all.
#[must_use = "nothing is played until `assert_same` or `first_difference`"]
pub struct MoveCheck<'a, A: 'static, W: 'static = (), V = W> {
    plays: Plays<'a, A, W>,
    view: View<'a, W, V>,
}

/// Shows the view instead of returning it, so that it can be the world itself.
type View<'a, W, V> = Box<dyn Fn(&W, fn(&V) -> String) -> String + 'a>;

impl<'a, A: Serialize + DeserializeOwned + Send + 'static, W: 'static, V> MoveCheck<'a, A, W, V> {
    /// Gives every play an input just before this frame, and after any move: a message, a key, a
    /// stop or a change to agent or world. For a ticket, use [`answer_at`](Self::answer_at).
    pub fn at(mut self, frame: u64, input: impl Fn(&mut Trial<A, W>) + 'a) -> Self {
        self.plays.inputs.push(Input { frame, give: Box::new(input), is_answer: false });
        self
    }

    /// Like [`at`](Self::at), for an input that answers a [`Ticket`](crate::Ticket).
    ///
    /// A move withdraws tickets, and their leaves issue new ones in the next frame. So no move is
    /// made just before this frame, since it would leave nothing to answer. Answer the newest.
    pub fn answer_at(mut self, frame: u64, input: impl Fn(&mut Trial<A, W>) + 'a) -> Self {
        self.plays.inputs.push(Input { frame, give: Box::new(input), is_answer: true });
        self
    }

    /// Ends each play after this many frames, and not 10,000, if the tree has not ended by then.
    pub fn frames(mut self, frames: u32) -> Self {
        self.plays.frames = frames;
        self
    }

    /// Gives trees that a move needs and that no agent is running at the time, such as one that an
    /// agent is about to switch to. The trees that spawned agents are running are found unaided.
    pub fn other_trees(mut self, trees: &[&Tree<A, W>]) -> Self {
        self.plays.trees.extend(trees.iter().copied().cloned());
        self
    }

    /// Compares what `view` gives, and not the whole world. It is for a world that is not `Debug`,
    /// is large, or holds what a move is meant to change, such as tickets.
    pub fn compare_world<U>(self, view: impl Fn(&W) -> U + 'a) -> MoveCheck<'a, A, W, U> {
        MoveCheck { plays: self.plays, view: Box::new(move |world, show| show(&view(world))) }
    }

    /// Asserts that there is no [difference](Self::first_difference).
    #[track_caller]
    pub fn assert_same(self)
    where
        V: fmt::Debug,
    {
        if let Some(difference) = self.first_difference() {
            panic!("{difference}");
        }
    }

    /// The first difference from the play that never moves, for the earliest move that makes one.
    /// A panic or a failure to move counts as one.
    ///
    /// # Panics
    ///
    /// If the play that never moves panics, or is over before an input is due. Also if `start` or
    /// an input steps the trial.
    #[must_use]
    #[track_caller]
    pub fn first_difference(self) -> Option<Difference>
    where
        V: fmt::Debug,
    {
        let look = |trial: &mut Trial<A, W>| {
            let world = (self.view)(trial.world(), |view| format!("{view:?}"));
            State::of(trial, world)
        };
        let unmoved = self.plays.record(&look);
        let compare = |moves: &[u64]| self.plays.compare(&unmoved, moves, &look);

        let last = unmoved.len().saturating_sub(1) as u64;
        let all: Vec<_> = (0..last).filter(|&frame| self.plays.can_move_after(frame)).collect();
        let singles = single_moves(&all, &unmoved);
        let mut plays = [&[][..]].into_iter().chain(singles.chunks(1)).chain([&*all]);
        let found = plays.find_map(compare)?;
        if found.moves.is_empty() {
            return Some(found);
        }
        // Chance can have the first two plays agree, and a later one differ whatever its moves.
        let by_itself = (0..REPEATS).find_map(|_| {
            compare(&[]).or_else(|| compare(&found.moves).is_none().then(|| found.by_chance()))
        });
        by_itself.or(Some(found))
    }
}

impl<A, W, V> fmt::Debug for MoveCheck<'_, A, W, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MoveCheck").field("frames", &self.plays.frames).finish_non_exhaustive()
    }
}

//! Making a run of a tree.

use super::future::{BorrowedRun, Run};
use crate::Tree;
use crate::driver::agent::Agent;
use crate::engine::context::tick::Tick;

impl<A: Send + 'static> Tree<A> {
    /// Runs one agent, as a future for any tokio runtime that has its timer enabled.
    ///
    /// The future owns the agent, and the [`Exit`](crate::Exit) hands it back. If the future may be
    /// dropped first, as by `select!`, use [`run_mut`](Tree::run_mut). If the tree rolls dice, add
    /// [`fresh_seed`](Run::fresh_seed), or every run rolls the same.
    pub fn run(&self, agent: A) -> Run<A> {
        self.run_in(agent, ())
    }

    /// Like [`run`](Tree::run), but borrows the agent, so dropping the future cannot lose it.
    ///
    /// ```
    /// use std::time::Duration;
    /// use arborway::prelude::*;
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let dig = effect("dig", |gold: &mut u32, _| *gold += 1);
    /// let mine = Tree::new("mine", forever(sequence((dig, wait(Duration::from_secs(2))))));
    ///
    /// let mut gold = 100;
    /// let shift = tokio::time::timeout(Duration::from_secs(5), mine.run_mut(&mut gold));
    /// assert!(shift.await.is_err());
    /// assert_eq!(gold, 103);
    /// # }
    /// ```
    pub fn run_mut<'a>(&self, agent: &'a mut A) -> BorrowedRun<'a, A> {
        // A box of nothing is not allocated, so nothing leaks.
        self.run_mut_in(agent, Box::leak(Box::new(())))
    }
}

impl<A: Send + 'static, W: 'static> Tree<A, W> {
    /// Like [`run`](Tree::run), with a world of the agent's own, which the [`Exit`](crate::Exit)
    /// hands back.
    pub fn run_in(&self, agent: A, world: W) -> Run<A, W> {
        Run::new(Agent::new(&self.definition), agent, world, Tick::default())
    }

    /// Like [`run_mut`](Tree::run_mut), and borrows a world too.
    pub fn run_mut_in<'a>(&self, agent: &'a mut A, world: &'a mut W) -> BorrowedRun<'a, A, W> {
        Run::holding(Agent::new(&self.definition), (agent, world), Tick::default())
    }
}

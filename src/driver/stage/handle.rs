//! Reaching a stage from other tasks.

use std::fmt;
use std::sync::Arc;

use tokio::sync::oneshot;

use super::inbox::{CAPACITY, Caller, HandleError};
use super::{Job, Stage};
use crate::base::unwind::catch;
use crate::driver::agent::controls::NextTree;
use crate::{AgentId, Exit, Tree};

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// A handle through which other tasks can reach this stage while it is being ticked.
    pub fn handle(&mut self) -> StageHandle<A, W> {
        StageHandle(self.inbox.caller())
    }

    pub(crate) fn serve_handles(&mut self, world: &mut W) {
        for _ in 0..CAPACITY {
            let Some(job) = self.inbox.take() else { break };
            if let Err(panic) = catch(|| job(self, world))
                && self.tick.passes_panics_on
            {
                panic.resume();
            }
        }
    }

    fn begin_temporary_tree(
        &mut self,
        id: AgentId,
        tree: &Tree<A, W>,
    ) -> Result<oneshot::Receiver<Exit<()>>, HandleError> {
        let agent = &self.get(id)?.agent;
        if agent.stop().is_some() || agent.instructions().is_some_and(|told| told.home.is_some()) {
            return Err(HandleError::Busy(id));
        }
        let (reply, exit) = oneshot::channel();
        let next = NextTree {
            tree: Arc::clone(&tree.definition),
            start_at: None,
            script: Some(Some(reply)),
        };
        let now = self.tick.now;
        self.call(id)?.switch(next, now);
        Ok(exit)
    }
}

/// A cloneable way to reach a [`Stage`] that another task is ticking. Made by [`Stage::handle`].
///
/// Calls are served in order at the start of the next tick or flush. At most 4,096 wait at once;
/// more wait for room.
pub struct StageHandle<A: 'static, W: 'static = ()>(Caller<Job<A, W>>);

impl<A: Send + 'static, W: 'static> StageHandle<A, W> {
    /// Runs `work` on the stage and the world between two ticks, and gives its result.
    ///
    /// A panic in `work` is [`HandleError::Panicked`]. The stage ticks on, unless it
    /// [passes panics on](Stage::set_propagate_panics).
    ///
    /// # Cancel safety
    ///
    /// `work` may still run after the future is dropped.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Stage<A, W>, &mut W) -> T + Send + 'static,
    ) -> Result<T, HandleError> {
        self.call(|stage, world, reply| _ = reply.send(work(stage, world))).await
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Stage<A, W>, &mut W, oneshot::Sender<T>) + Send + 'static,
    ) -> Result<T, HandleError> {
        self.0.call(|reply| Box::new(|stage, world| work(stage, world, reply))).await
    }

    /// Runs `tree` on a live agent, as a quest script would, and gives its exit.
    ///
    /// The agent's own tree is asked to stop first. Afterwards it starts again from the top, with
    /// its cooldowns and other memory as they were.
    ///
    /// ```
    /// # use std::{ops::ControlFlow, time::Duration};
    /// # use arborway::prelude::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let mut stage = Stage::new();
    /// let smith = stage.spawn(&Tree::new("smith", idle()), "");
    /// let handle = stage.handle();
    /// tokio::spawn(async move {
    ///     stage.run_at(&mut (), Duration::from_millis(50), |_, _| ControlFlow::<()>::Continue(())).await
    /// });
    ///
    /// let greet = Tree::new("greet", effect("speak", |said: &mut &str, _| *said = "Well met"));
    /// assert_eq!(handle.run_on(smith, &greet).await.unwrap().outcome, Ok(()));
    /// let tree = handle.with(move |stage, _| stage.tree(smith)).await.unwrap();
    /// assert_eq!(tree.unwrap().name(), "smith");
    /// # }
    /// ```
    ///
    /// # Cancel safety
    ///
    /// Dropping the future asks `tree` to stop, and the agent returns to its own.
    pub async fn run_on(&self, id: AgentId, tree: &Tree<A, W>) -> Result<Exit<()>, HandleError> {
        let tree = tree.clone();
        let begun = self.call(move |stage, _, reply| {
            // A script that has given up already must not cost the agent its place in its own tree.
            if !reply.is_closed() {
                let _ = reply.send(stage.begin_temporary_tree(id, &tree));
            }
        });
        self.0.hear(begun.await??, HandleError::NeverRan(id)).await
    }
}

impl<A, W> Clone for StageHandle<A, W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A, W> fmt::Debug for StageHandle<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StageHandle").finish_non_exhaustive()
    }
}

//! Other agents.

use std::time::Duration;

use futures::FutureExt;
use tokio::sync::oneshot;

use super::or_halt::raise;
use super::{Cx, in_leaf, in_tree};
use crate::engine::context::host::{Call, Crowd, Host, Outgoing};
use crate::engine::context::scope::{Refusal, with_current};
use crate::model::family::Family;
use crate::{AgentId, Halt, LifelongId, Outcome, SendError, SharedBoard, Topic, Tree};

/// # Other agents
///
/// Spawns, stops and settings take effect after this agent's poll. Under [`Tree::run`] there is no
/// other agent, and spawning is a [`Halt::Error`].
impl<A: Send + 'static, W: 'static> Cx<A, W> {
    fn host<T>(self, work: impl FnOnce(&dyn Host<A, Tree<A, W>>) -> T) -> T {
        in_tree(|scope| work(scope.host().unwrap_or_else(|refusal| refusal.panic::<A, W>())))
    }

    fn crowd<T>(self, work: impl FnOnce(&dyn Crowd) -> T) -> T {
        in_tree(|scope| work(scope.crowd.unwrap_or_else(|| Refusal::NoWorld.panic::<A, W>())))
    }

    /// This agent's [lifelong id](LifelongId).
    pub fn lifelong_id(self) -> LifelongId {
        self.lifelong_id_of(self.id()).expect("the agent is there")
    }

    /// Any agent's lifelong id, or `None` if it is not on the stage, or is in another
    /// [shard](crate::ShardedStage).
    pub fn lifelong_id_of(self, id: AgentId) -> Option<LifelongId> {
        let get = || in_tree(|scope| scope.tick.lifelong_ids.get(scope.tick.origin, id));
        self.is_there(id).then(get)
    }

    /// The id on this stage of the agent that has this lifelong id, or `None` if it has ended, or is
    /// in another zone or [shard](crate::ShardedStage). It takes constant time.
    pub fn find(self, id: LifelongId) -> Option<AgentId> {
        in_tree(|scope| scope.tick.lifelong_ids.find(scope.tick.origin, id, |id| self.is_there(id)))
    }

    fn is_there(self, id: AgentId) -> bool {
        id == self.id() || self.crowd(|crowd| crowd.has_other(id))
    }

    /// Reads any agent's data, or gives `None` if it is not on the stage, or is in another
    /// [shard](crate::ShardedStage).
    ///
    /// A condition can read this agent too. An effect or a step is changing it, so there its own id
    /// gives `None`, and a scan of all ids passes over it.
    ///
    /// # Panics
    ///
    /// For this agent's own id inside [`with`](Self::with), whose closure has the agent already.
    pub fn peek<T>(self, id: AgentId, read: impl FnOnce(&A) -> T) -> Option<T> {
        if id == self.id() {
            // A scan of all ids is refused under a projection, whichever comes first.
            self.host(|_| ());
            return match in_tree(|scope| scope.try_read(|agent, _: &W| read(agent))) {
                Ok(found) => Some(found),
                Err(Refusal::AlreadyLent) if !in_tree(|scope| scope.leaf.is_polling()) => None,
                Err(refusal) => refusal.panic::<A, W>(),
            };
        }
        let (mut read, mut found) = (Some(read), None);
        self.host(|host| host.read_other(id, &mut |other| found = read.take().map(|it| it(other))));
        found
    }

    /// Sends a message to any agent, this one included.
    ///
    /// One for another [shard](crate::ShardedStage) is accepted, unless that agent has been sent to
    /// another zone. At the merge it is dropped if the agent is gone, or with a warning if its mailbox
    /// is full.
    pub fn send<T: Send + 'static>(
        self,
        id: AgentId,
        topic: &Topic<T>,
        message: T,
    ) -> Result<(), SendError<T>> {
        if id == self.id() {
            return in_tree(|scope| scope.mailbox().clone()).send(topic, message);
        }
        self.crowd(|crowd| {
            match (in_tree(|scope| crowd.mailbox(id, scope.tick)), crowd.outbox(id)) {
                (Some(mailbox), _) => mailbox.send(topic, message),
                (None, Some(outbox)) => {
                    outbox.borrow_mut().push((id, outgoing(id, *topic, message)));
                    Ok(())
                }
                (None, None) => Err(SendError::Gone(message)),
            }
        })
    }

    /// Adds an agent to the stage. Its first poll is on the next frame.
    pub fn spawn(self, tree: &Tree<A, W>, agent: A) -> Result<AgentId, Halt> {
        self.spawn_as(tree, agent, false)
    }

    /// Like [`spawn`](Self::spawn), for an agent that goes with this one: it is asked to stop when
    /// this one is asked or leaves, and forced or suspended when this one is.
    pub fn spawn_owned(self, tree: &Tree<A, W>, agent: A) -> Result<AgentId, Halt> {
        let id = self.spawn_as(tree, agent, true)?;
        in_tree(|scope| scope.state().family(|family| family.owned.insert(id)));
        Ok(id)
    }

    fn spawn_as(self, tree: &Tree<A, W>, agent: A, is_owned: bool) -> Result<AgentId, Halt> {
        let id = self.host(|host| host.spawn(tree, agent, is_owned.then(|| self.id())));
        id.inspect(|&id| in_tree(|scope| scope.tick.lifelong_ids.note_spawn(id)));
        id.ok_or_else(|| raise("only an agent on a stage can spawn others"))
    }

    /// The agents that this one owns and that are still on the stage. Unlike ids kept in the
    /// agent's data, these are still right after an [import](crate::Restore::add_to).
    pub fn owned(self) -> Vec<AgentId> {
        let owned = |family: &mut Family| family.owned.iter().copied().collect();
        in_tree(|scope| scope.state().in_family(owned)).unwrap_or_default()
    }

    /// The agent that owns this one.
    pub fn owner(self) -> Option<AgentId> {
        in_tree(|scope| scope.state().in_family(|family| family.owner)?)
    }

    /// Makes `shared` the parent of an agent's board, or with `None` leaves it without one. For
    /// this agent itself, that holds at once.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::FRAME};
    /// const ALARM: Key<bool> = Key::new("alarm");
    ///
    /// let imp = Tree::new("imp", idle());
    /// let summon = action("summon", async move |cx: Cx<()>| {
    ///     cx.share_board(cx.spawn(&imp, ())?, cx.board().parent().as_ref());
    ///     Ok(())
    /// });
    /// let (mut stage, coven) = (Stage::new(), SharedBoard::new("coven"));
    /// let witch = stage.spawn(&Tree::new("witch", summon), ());
    /// stage.share_board(witch, &coven).unwrap();
    /// stage.tick(&mut (), FRAME);
    ///
    /// coven.set(&ALARM, true);
    /// let (imp, ()) = stage.agents().next().unwrap();
    /// assert_eq!(stage.board(imp).unwrap().get(&ALARM), Some(true));
    /// ```
    pub fn share_board<'a>(self, id: AgentId, shared: impl Into<Option<&'a SharedBoard>>) {
        let shared = shared.into().cloned();
        let call = if id == self.id() {
            in_tree(|scope| {
                scope.agent().unwatch_all(true);
                scope.agent().own_board().set_parent(shared.as_ref());
                scope.tick.record_shared_board(id, shared.as_ref());
            });
            shared.map(|shared| Call::AdmitBoard(id, shared))
        } else {
            Some(Call::ShareBoard(id, shared))
        };
        call.into_iter().for_each(|call| self.crowd(|crowd| crowd.call(call)));
    }

    /// Has an agent, which may be this one, think only once in each `interval`, as
    /// [`Stage::set_interval`](crate::Stage::set_interval) does. An awaited tree has no interval.
    pub fn set_interval(self, id: AgentId, interval: Duration) {
        self.crowd(|crowd| crowd.call(Call::SetInterval(id, interval)));
    }

    /// Asks an agent, which may be this one, to stop.
    pub fn request_stop(self, id: AgentId) {
        self.crowd(|crowd| crowd.call(Call::RequestStop(id)));
    }

    /// Drops the tree of an agent, which may be this one.
    pub fn force_stop(self, id: AgentId) {
        self.crowd(|crowd| crowd.call(Call::ForceStop(id)));
    }

    /// Waits until an agent has left the stage, and gives its outcome.
    ///
    /// If it had already left, the outcome is `None`, unless it was one of the last 64 that this
    /// agent owned.
    ///
    /// After a restore it still gives an outcome that the leaf was waiting for, and the last 1,024
    /// that the leaf had been given.
    pub async fn exit_of(self, id: AgentId) -> Result<Option<Outcome>, Halt> {
        let (replay, is_imported) = in_leaf(|scope| {
            let birth = scope.state().in_lasting(|lasting| lasting.birth);
            (scope.leaf_records(|records| records.replay_exit(id)), birth.is_some())
        });
        // After an import, an id that the leaf has heard of may be that of someone who is there.
        let outcome = match replay {
            Some(_) if !is_imported => replay,
            _ => self.until_stopped(self.watch_exit(id)).await?.or(replay),
        };
        let note = |&outcome: &Outcome| {
            in_leaf(|scope| scope.leaf_records(|records| records.note_exit(id, outcome)));
        };
        Ok(outcome.inspect(note))
    }

    /// The same, with no ear for a stop and no memory of what it has given. It needs no leaf.
    ///
    /// If the agent is restored or reloaded while this is pending, the next call has the outcome.
    pub(crate) fn watch_exit(self, id: AgentId) -> impl Future<Output = Option<Outcome>> + Send {
        let watch = |reply| self.crowd(|crowd| crowd.watch_exit(self.id(), id, reply));
        let (claimed, agents_own) = in_tree(|scope| scope.state().exits(|exits| exits.begin(id)));
        let (awaiting, (reply, exit)) = (Awaiting(id), oneshot::channel());
        agents_own.into_iter().for_each(watch);
        match claimed {
            Some(outcome) => _ = reply.send(outcome),
            None => watch(reply),
        }
        exit.map(move |heard| heard.ok().or_else(|| awaiting.departed()))
    }
}

/// Keeps an exit among those that the agent awaits.
struct Awaiting(AgentId);

impl Awaiting {
    /// The outcome, if this agent owned that one and remembers it.
    fn departed(&self) -> Option<Outcome> {
        let find = |family: &mut Family| {
            family.departed.iter().find_map(|&(id, outcome)| (id == self.0).then_some(outcome))
        };
        in_tree(|scope| scope.state().in_family(find)?)
    }
}

impl Drop for Awaiting {
    fn drop(&mut self) {
        with_current(|scope| {
            let scope = scope?;
            scope.state().in_exits(|exits| exits.end(self.0, scope.is_silent.get()))
        });
    }
}

fn outgoing<T: Send + 'static>(to: AgentId, topic: Topic<T>, message: T) -> Outgoing {
    Outgoing::Message(Box::new(move |mailbox| {
        if let Err(cause) = mailbox.send(&topic, message) {
            let topic = topic.name();
            tracing::warn!(target: "arborway", agent = %to, topic, %cause, "a message from another shard is lost");
        }
    }))
}

//! The steps that a routine can take.

use std::fmt;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::mem;
use std::ops::ControlFlow;
use std::panic::Location;
use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::journal::Kept;
use super::line::{Kind, Title};
use super::pass::current;
use super::site::Site;
use super::status::Mode;
use super::step::{Keep, Step, begin, perform};
use super::subtree::Subtree;
use super::{section, sources};
use crate::base::time::Nanos;
use crate::cx::cues::set_cue;
use crate::cx::in_tree;
use crate::cx::notes::note;
use crate::cx::or_halt::raise;
use crate::cx::saving::{acting_identity, count_activation};
use crate::cx::urgent::Urgent;
use crate::engine::build::fits::Types;
use crate::engine::context::scope::{Refusal, Scope};
use crate::engine::state::own_cues::Repeat;
use crate::{
    AgentId, CueKey, Cx, Halt, IdempotencyKey, Key, KeyValue, Outcome, Ticket, Topic, Tree,
};

/// A [`routine`](crate::node::routine)'s way to its agent, the world and all else outside it.
///
/// Each call is a *step*, which is done once and journalled with its result. The code between steps
/// is run again after a move, so it must give the same steps from the same results: it reads no
/// clock, global or `rand`, and does not go through a `HashMap` in its order. Names are for errors
/// and for telling that the code has changed, and need not be unique. Results are serde types.
///
/// It is `Copy`. Pass it to helpers by value.
///
/// # Stops
///
/// A request to stop is reported once. Every step that is awaited then gives `Err(Halt::Stopped)`,
/// and a [tree](Self::run) does so once it has wound down. Later steps run normally within the grace
/// period, so cleanup is ordinary code, and survives a move too.
///
/// ```
/// # use std::time::Duration;
/// # use arborway::{prelude::*, testing::Trial};
/// let cast = routine("cast", async |r: Routine<u32>| {
///     r.with("pay", |mana, _| *mana -= 10)?;
///     let wind_up = r.wait(Duration::from_secs(8)).await;
///     if wind_up.is_err() {
///         r.with("refund", |mana, _| *mana += 10)?;
///     }
///     wind_up
/// });
/// let mut trial = Trial::new(cast, 10);
/// trial.tick().migrate().request_stop();
/// assert_eq!((trial.finish(), *trial.agent()), (Err(Halt::Stopped), 10));
/// ```
///
/// A `Drop` guard can take the steps that are not awaited. They are done at a ForceStop, and not
/// when the agent is suspended.
///
/// # Ties
///
/// Steps end one at a time, and never at their first poll. Of those that are ready in one frame, the
/// first that is polled goes first if that order is fixed, as in a `biased` `select!`; in
/// `tokio::join!` or a `FuturesUnordered`, the oldest. After 128 steps in one frame that were ready at
/// once, the next waits for a frame.
///
/// # Panics
///
/// Its methods panic outside the routine's function, such as in a spawned task.
pub struct Routine<A, W = ()> {
    /// Gives each copy an address of its own, for [`Site`].
    _byte: u8,
    types: Types<A, W>,
}

impl<A: 'static, W: 'static> Routine<A, W> {
    pub(super) fn new() -> Self {
        Self { _byte: 0, types: PhantomData }
    }

    #[inline]
    #[track_caller]
    pub(super) fn site(&self, argument: u64) -> Site {
        Site { code: Location::caller(), handle: (&raw const *self).addr(), argument }
    }

    /// The place in its journal of the step whose closure is running. A restore keeps it.
    #[cfg(feature = "bevy")]
    pub(crate) fn current_step() -> u32 {
        current(|pass| pass.admitted)
    }

    /// Whether the journal is answering, so that the next step was begun before a restore.
    #[cfg(feature = "bevy")]
    pub(crate) fn is_replaying(&self) -> bool {
        current(|pass| matches!(pass.status.mode, super::status::Mode::Replay(_)))
    }

    /// Lends the agent and the world to `work`, once, and gives its result.
    ///
    /// `work` cannot change what it captures, since a replay does not call it: return the value
    /// instead. Inside it, [`Cx::current`] reaches all that the other steps do not.
    #[inline]
    #[track_caller]
    pub fn with<T: Serialize + DeserializeOwned>(
        &self,
        name: impl AsRef<str>,
        work: impl Fn(&mut A, &mut W) -> T + Sync,
    ) -> Result<T, Halt> {
        perform(Title::new(Kind::With, name.as_ref()), self.site(0), |scope| {
            scope.try_lend(work).map_err(|refusal| match refusal {
                // A guard is dropped with its stage.
                Refusal::NoWorld => Halt::Stopped,
                refusal => refusal.panic::<A, W>(),
            })
        })
    }

    /// Adds a line to the agent's story, as [`history::note`](crate::history::note) does. It is no
    /// step, and a replay adds none.
    pub fn note(&self, text: impl fmt::Display) {
        note(text);
    }

    /// Waits for `duration` of game time, counted from this call. A deadline that was set stands,
    /// even if a deploy changes the duration.
    #[inline]
    #[track_caller]
    pub fn wait(&self, duration: Duration) -> impl Future<Output = Outcome> + Send + use<A, W> {
        let length = Nanos::from(duration);
        let keep = Keep::New(&mut |scope| Kept::Deadline(scope.now.after(length)));
        Step::new(begin(Title::new(Kind::Wait, ""), self.site(length.0), keep), sources::deadline())
    }

    /// Waits for the oldest unread message on `topic`. One of another type is a [`Halt::Error`].
    ///
    /// # Cancel safety
    ///
    /// No message is lost if the step is stopped or dropped.
    #[track_caller]
    pub fn receive<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        topic: &Topic<T>,
    ) -> impl Future<Output = Result<T, Halt>> + Send + use<A, W, T> {
        let topic = *topic;
        let receive = async move || {
            Urgent(in_tree(|scope| scope.mailbox().receive(&topic))).await.map_err(raise)
        };
        let step = begin(Title::new(Kind::Receive, topic.name()), self.site(0), Keep::Nothing);
        Step::new(step, sources::outside(receive))
    }

    /// Takes the oldest unread message on `topic`, if there is one. To drop those that came too early,
    /// call it until it gives `None`.
    #[track_caller]
    pub fn try_receive<T>(&self, topic: &Topic<T>) -> Result<Option<T>, Halt>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        // As an `Option`, a message of `()` would be saved as none.
        let take = |_: &Scope<'_>| Cx::<A, W>::current().try_receive(topic).map(|it| it.ok_or(()));
        perform(Title::new(Kind::TryReceive, topic.name()), self.site(0), take).map(Result::ok)
    }

    /// Does work outside the game, which may await anything, and gives its result.
    ///
    /// Each call has a key of its own, and is made only once a checkpoint that holds the key is
    /// durable. If nobody [keeps checkpoints](crate::Stage::keep_checkpoints), that is at once. A call
    /// that a move or a crash interrupts is made again with the same key, so it happens exactly
    /// once if the service ignores a key that it has seen.
    ///
    /// A replay does not call `work`, so it must hand back all that it learns as its result. It is
    /// `Clone` only to keep it from changing what it captures.
    ///
    /// ```
    /// # use arborway::{IdempotencyKey, prelude::*, testing::Trial};
    /// # async fn grant_item(_: IdempotencyKey, _: &str) -> std::io::Result<u64> { Ok(7) }
    /// let reward = routine("reward", async |r: Routine<u64>| {
    ///     let grant = r.call("grant", async |key| grant_item(key, "sword").await.or_error());
    ///     let receipt = r.shield(grant).await?;
    ///     r.with("keep the receipt", |kept, _| *kept = receipt)
    /// });
    /// # let mut trial = Trial::new(reward, 0);
    /// # assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 7));
    /// ```
    ///
    /// # Cancel safety
    ///
    /// A stop drops the work wherever it is, unless it is [shielded](Self::shield).
    #[track_caller]
    pub fn call<T, N, F, Fut>(
        &self,
        name: N,
        work: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, T, N, F, Fut>
    where
        T: Serialize + DeserializeOwned,
        N: AsRef<str>,
        F: FnOnce(IdempotencyKey) -> Fut + Clone,
        Fut: Future<Output = Result<T, Halt>>,
    {
        let keep =
            Keep::New(&mut |scope| Kept::Key(acting_identity(scope), count_activation(scope)));
        let step = begin(Title::new(Kind::Call, name.as_ref()), self.site(0), keep);
        let call = async move || {
            let key = sources::durable_key().await?;
            let result = work(key).await;
            match &result {
                Ok(_) => note(format_args!("the call with key {key} succeeded")),
                // The reason for a failure must be the last thing said.
                Err(Halt::Failed) => {}
                Err(halt) => note(format_args!("the call with key {key} ended: {halt}")),
            }
            result
        };
        Step::new(step, sources::outside(call))
    }

    /// Runs a tree on this agent, and gives its outcome. Work on every frame belongs here, since the
    /// whole run is one step.
    ///
    /// Stops, events and snapshots reach into the tree. A restore need not list it, since the replay
    /// brings it, and it may have been edited as any tree may. Its cooldowns and other memory last for
    /// this run of it.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future asks the tree to stop. Neither the start of another tree nor the
    /// routine's end comes before it has.
    #[track_caller]
    pub fn run(&self, tree: &Tree<A, W>) -> impl Future<Output = Outcome> + Send + use<A, W> {
        let keep = Keep::Nested(&mut |saved| {
            let new = || Ok(Subtree::new(&tree.definition));
            let subtree = saved.map_or_else(new, |bytes| Subtree::load(bytes, &tree.definition))?;
            Ok(Kept::Tree(Box::new(subtree)))
        });
        Step::new(begin(Title::new(Kind::Run, tree.name()), self.site(0), keep), sources::answer())
    }

    /// Hands the game a [`Ticket`] through `issue`, and waits for the answer. A ticket that is failed
    /// or dropped gives `Err(Halt::Failed)`.
    ///
    /// An answer survives a move from the moment that it is given. A ticket that has none yet is
    /// issued again on the new host.
    #[track_caller]
    pub fn request<T, N, F>(
        &self,
        name: N,
        issue: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, T, N, F>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
        N: AsRef<str>,
        F: Fn(&mut A, &mut W, Ticket<T>) + Sync,
    {
        self.request_if_wanted(name, move |agent, world, ticket| {
            issue(agent, world, ticket);
            true
        })
    }

    /// The same, but it never ends if `issue` says that the answer is no longer wanted.
    #[track_caller]
    pub(crate) fn request_if_wanted<T, N, F>(
        &self,
        name: N,
        issue: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, T, N, F>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
        N: AsRef<str>,
        F: Fn(&mut A, &mut W, Ticket<T>) -> bool + Sync,
    {
        let step = begin(Title::new(Kind::Request, name.as_ref()), self.site(0), Keep::Nothing);
        Step::new(step, sources::outside(move || sources::ticket(issue)))
    }

    /// Runs steps to their end even if the routine is asked to stop, and leaves the stop for the
    /// next. The grace period still applies.
    pub fn shield<F: IntoFuture>(
        &self,
        steps: F,
    ) -> impl Future<Output = F::Output> + use<A, W, F> {
        let set =
            |is_shielded| current(|pass| mem::replace(&mut pass.status.is_shielded, is_shielded));
        async move {
            let mut steps = pin!(steps.into_future());
            poll_fn(|task| {
                let was_shielded = set(true);
                let polled = steps.as_mut().poll(task);
                set(was_shielded);
                polled
            })
            .await
        }
    }
}

/// # Long lives
///
/// A journal holds at most 65,536 steps and 4 MiB, and a restore replays all of it. These keep it
/// short, and let it outlast a deploy. Sections and trees nest at most 32 deep.
impl<A: 'static, W: 'static> Routine<A, W> {
    /// Runs `work` with a journal of its own. Once that has ended only its result is kept, and a
    /// deploy can change its code freely.
    ///
    /// `work` is `Clone` to keep it from changing what it captures, since a replay does not call it
    /// once it has ended.
    #[track_caller]
    pub fn section<T, N, F, Fut>(
        &self,
        name: N,
        work: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, T, N, F, Fut>
    where
        T: Serialize + DeserializeOwned,
        N: AsRef<str>,
        F: FnOnce() -> Fut + Clone,
        Fut: Future<Output = Result<T, Halt>>,
    {
        let keep = Keep::Nested(&mut |saved| section::keep(&(), saved));
        let step = begin(Title::new(Kind::Section, name.as_ref()), self.site(0), keep);
        Step::new(step, section::once(work))
    }

    /// A loop that drops its past at each lap, and so can go on for ever. Each lap is a
    /// [section](Self::section), which continues with the next lap's state or breaks with a result.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use arborway::{prelude::*, testing::Trial};
    /// use std::ops::ControlFlow;
    ///
    /// let bell = routine("bell", async |r: Routine<u32>| {
    ///     r.laps("hours", 1, async |hour: u32| {
    ///         r.wait(Duration::from_secs(1)).await?;
    ///         r.with("ring", |strokes, _| *strokes += hour)?;
    ///         Ok(ControlFlow::Continue(hour % 12 + 1))
    ///     })
    ///     .await
    /// });
    /// assert_eq!(*Trial::new(bell, 0).ticks(250).migrate().ticks(100).agent(), 1 + 2 + 3);
    /// ```
    #[doc(alias = "continue_as_new")]
    #[track_caller]
    pub fn laps<S, T, N, F, Fut>(
        &self,
        name: N,
        first: S,
        lap: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, S, T, N, F, Fut>
    where
        S: Serialize + DeserializeOwned,
        T: Serialize + DeserializeOwned,
        N: AsRef<str>,
        F: FnOnce(S) -> Fut + Clone,
        Fut: Future<Output = Result<ControlFlow<T, S>, Halt>>,
    {
        let keep = Keep::Nested(&mut |saved| section::keep(&first, saved));
        let step = begin(Title::new(Kind::Laps, name.as_ref()), self.site(0), keep);
        Step::new(step, section::laps(lap))
    }

    /// Which version of the code first came this way: `latest` if that is now, or 0 if it was before
    /// this call was written. Branch on it to change what some agents have behind them.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use arborway::{prelude::*, testing::Trial};
    /// let greet = routine("greet", async |r: Routine<u32>| {
    ///     if r.version("welcome gift", 1)? >= 1 {
    ///         r.with("gift", |gold, _| *gold += 5)?;
    ///     }
    ///     r.wait(Duration::from_secs(60)).await
    /// });
    /// assert_eq!(*Trial::new(greet, 0).tick().migrate().tick().agent(), 5);
    /// ```
    ///
    /// A journal with a version past `latest` does not fit.
    #[doc(alias = "patched")]
    #[track_caller]
    pub fn version(&self, name: impl AsRef<str>, latest: u32) -> Result<u32, Halt> {
        let (title, site) = (Title::new(Kind::Version, name.as_ref()), self.site(0));
        let replayed = current(|pass| {
            let Mode::Replay(_) = pass.status.mode else { return None };
            let version = pass.replay_answer(title, site).unwrap_or(Ok(0));
            if let Some(newer) = version.ok().filter(|&version| version > latest) {
                pass.status.fail(Failure::NewerVersion(title.to_string(), newer, latest));
            }
            Some(version)
        });
        replayed.unwrap_or_else(|| perform(title, site, |_| Ok(latest)))
    }
}

/// # The clock, dice and keys
impl<A: 'static, W: 'static> Routine<A, W> {
    /// The agent's clock, as [`Cx::now`].
    #[track_caller]
    pub fn now(&self) -> Result<Duration, Halt> {
        perform(Title::new(Kind::Now, ""), self.site(0), |scope| Ok(scope.now.0))
            .map(Duration::from_nanos)
    }

    /// The next number in `0.0..1.0` from the agent's own generator, as [`Cx::random`]. An awaited
    /// run needs a [`fresh_seed`](crate::Run::fresh_seed) to roll other numbers than the last.
    #[track_caller]
    pub fn random(&self) -> Result<f64, Halt> {
        perform(Title::new(Kind::Random, ""), self.site(0), |scope| Ok(scope.roll()))
    }

    /// Reads a key from the agent's board.
    #[track_caller]
    pub fn get<T>(&self, key: &Key<T>) -> Result<Option<T>, Halt>
    where
        T: KeyValue + Serialize + DeserializeOwned,
    {
        // As an `Option`, a key that holds `None` would be saved as one that is not set.
        let get = |_: &Scope<'_>| Ok(Cx::<A, W>::current().get(key).ok_or(()));
        perform(Title::new(Kind::Get, key.name()), self.site(0), get).map(Result::ok)
    }

    /// Writes a key through the agent's board.
    #[track_caller]
    pub fn set<T: KeyValue>(&self, key: &Key<T>, value: T) -> Outcome {
        perform(Title::new(Kind::Set, key.name()), self.site(0), |scope| {
            scope.agent().set(key, value);
            Ok(())
        })
    }
}

/// # Cues
impl<A: 'static, W: 'static> Routine<A, W> {
    /// Shows `value` to clients until the routine ends or sets another, as [`Cx::set_cue`]. Each call
    /// begins a new [run](crate::Cue::run), whose end is that of the routine's present wait.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::FRAME};
    /// const SPELL: CueKey<String> = CueKey::new("spell");
    ///
    /// let cast = routine("cast", async |r: Routine<()>| {
    ///     r.set_cue(&SPELL, "fireball".into())?;
    ///     r.wait(FRAME * 8).await
    /// });
    /// let mut stage = Stage::new();
    /// let mage = stage.spawn(&Tree::new("mage", cast), ());
    /// (0..5).for_each(|_| stage.tick(&mut (), FRAME));
    /// assert_eq!(stage.cues(mage, &SPELL)[0].progress(stage.now()), Some(0.5));
    /// ```
    #[track_caller]
    pub fn set_cue<T: Serialize>(&self, key: &CueKey<T>, value: T) -> Outcome {
        self.show(key, &value, None)
    }

    /// Like [`set_cue`](Self::set_cue), for work that is expected to take `length`, such as a call.
    #[track_caller]
    pub fn set_cue_for<T: Serialize>(
        &self,
        key: &CueKey<T>,
        value: T,
        length: Duration,
    ) -> Outcome {
        self.show(key, &value, Some(length))
    }

    #[track_caller]
    fn show<T: Serialize>(&self, key: &CueKey<T>, value: &T, length: Option<Duration>) -> Outcome {
        perform(Title::new(Kind::SetCue, key.name()), self.site(0), |scope| {
            set_cue(scope, key, value, length, Repeat::NewRun);
            Ok(())
        })
    }
}

/// # Other agents
impl<A: Send + 'static, W: 'static> Routine<A, W> {
    /// Sends a message to any agent, as [`Cx::send`]. It fails if that agent is gone or its mailbox is
    /// full.
    #[track_caller]
    pub fn send<T: Send + 'static>(&self, id: AgentId, topic: &Topic<T>, message: T) -> Outcome {
        perform(Title::new(Kind::Send, topic.name()), self.site(id.into()), |_| {
            Cx::<A, W>::current().send(id, topic, message).map_err(|_| Halt::Failed)
        })
    }

    /// Adds an agent to the stage, as [`Cx::spawn`]. A restore must list its tree.
    #[track_caller]
    pub fn spawn(&self, tree: &Tree<A, W>, agent: A) -> Result<AgentId, Halt> {
        let title = Title::new(Kind::Spawn, tree.name());
        perform(title, self.site(0), |_| Cx::current().spawn(tree, agent))
    }

    /// Like [`spawn`](Self::spawn), for an agent that [goes with this one](Cx::spawn_owned).
    #[track_caller]
    pub fn spawn_owned(&self, tree: &Tree<A, W>, agent: A) -> Result<AgentId, Halt> {
        let title = Title::new(Kind::SpawnOwned, tree.name());
        perform(title, self.site(0), |_| Cx::current().spawn_owned(tree, agent))
    }

    /// Waits until an agent has left the stage, and gives its outcome, as [`Cx::exit_of`].
    #[track_caller]
    pub fn exit_of(
        &self,
        id: AgentId,
    ) -> impl Future<Output = Result<Option<Outcome>, Halt>> + Send + use<A, W> {
        let step = begin(Title::new(Kind::ExitOf, ""), self.site(id.into()), Keep::Nothing);
        let watch = move || Cx::<A, W>::current().watch_exit(id).map(Ok);
        Step::new(step, sources::outside(watch))
    }
}

impl<A, W> Clone for Routine<A, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, W> Copy for Routine<A, W> {}

impl<A, W> fmt::Debug for Routine<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Routine")
    }
}

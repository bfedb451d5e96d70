//! The methods that wrap a node in a decorator.

use std::any::TypeId;

use serde::de::DeserializeOwned;

use super::at_least::Minimum;
use super::chance::Chance;
use super::cleanup::Cleanup;
use super::cooldown::Cooling;
use super::cue::Showing;
use super::fresh_memory::Forgetting;
use super::grace::Grace;
use super::laps::{Attempts, Times, UntilFailure, UntilTest};
use super::limit::Limiting;
use super::loops::Loop;
use super::map::Map;
use super::on_error::OnError;
use super::once::FirstTime;
use super::project::project;
use super::run_while::RunWhile;
use super::service::Serving;
use super::timeout::TimeLimit;
use super::uninterruptible::Uninterruptible;
use crate::node::futures::custom::Custom;
use crate::node::kit::*;
use crate::node::tuning::{self, Tuned, Tuning};
use crate::node::{
    Action, AtLeast, Boxed, Child, Cooldown, Limit, Once, Pool, Progress, Repeat, Retry, Service,
    Timeout, action,
};
use crate::{CueKey, Cx};

/// A node, with all below it, for agents of type `A` in a world of type `W`.
///
/// Name it as `impl Behavior<A, W>` to build subtrees in functions. Nodes are plain values that can
/// be cloned and used in many places. The trait is sealed: new kinds of node are async functions,
/// by way of [`action`](crate::node::action), [`composite`](crate::node::composite) and
/// [`decorate`](Decorate::decorate).
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
///
/// fn howl(seconds: u64) -> impl Behavior<u32> {
///     sequence((effect("howl", |howls: &mut u32, _| *howls += 1), wait(Duration::from_secs(seconds))))
/// }
///
/// let mut trial = arborway::testing::Trial::new(sequence([howl(1), howl(2)]), 0);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 2));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node for agent `{A}` and world `{W}`",
    note = "an async function becomes a node through `action(\"name\", f)`"
)]
pub trait Behavior<A, W = ()>: Decorate + Fits<A, W> {}

impl<A, W, N: Decorate + Fits<A, W>> Behavior<A, W> for N {}

#[diagnostic::do_not_recommend]
impl<A: 'static, W: 'static> Decorate for Boxed<A, W> {}

#[diagnostic::do_not_recommend]
impl<R: Rule, C: List> Decorate for Node<R, C> {}

/// The methods of every node.
///
/// They are apart from [`Behavior`] because a node such as `wait(..)` fits every agent type, which
/// would leave a generic trait's parameters unknown.
///
/// Unless a decorator says otherwise, its state lasts for one run, and `Skipped` and `Error` pass
/// through it. Asked to stop, it passes the request on and ends `Stopped` once its child has ended.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    note = "an async function becomes a node through `action(\"name\", f)`, and a closure through `condition` or `effect`"
)]
pub trait Decorate: TypedNode {
    /// Names the node, for paths, events and snapshots.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// Trial::new(idle().named("lurk"), ()).tick().assert_running(["lurk"]);
    /// ```
    #[must_use]
    fn named(mut self, name: impl Into<Name>) -> Self {
        self.label_mut().names.name = Some(name.into());
        self
    }

    /// Gives the node an id that is unique in its tree. Snapshots then know the node by that, and
    /// its descendants by their paths from it, wherever an edit moves it.
    ///
    /// ```
    /// # use arborway::prelude::*;
    /// let tree: Tree<()> = Tree::new("wolf", sequence((idle(), idle().id("den"))));
    /// assert_eq!(tree.find("den").unwrap().path(), "wolf/sequence/idle[1]");
    /// ```
    #[must_use]
    fn id(mut self, id: impl Into<Name>) -> Self {
        self.label_mut().names.stable_id = Some(id.into());
        self
    }

    /// Forgets the node's type, so that different nodes fit one `Vec` or one `if`. It costs a
    /// virtual call whenever the tree is walked through it.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let mut steps = vec![succeed().boxed()];
    /// steps.push(effect("count", |n: &mut u32, _| *n += 1).boxed());
    /// assert_eq!(*Trial::new(sequence(steps), 0).tick().agent(), 1);
    /// ```
    fn boxed<A, W>(self) -> Boxed<A, W>
    where
        Self: Behavior<A, W>,
    {
        Boxed::from_erased(self.erase())
    }

    /// Swaps success and failure. It has no state, and a stop or an error passes through unchanged.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// assert_eq!(Trial::new(fail().invert(), ()).finish(), Ok(()));
    /// ```
    #[doc(alias = "Inverter", alias = "not")]
    fn invert(self) -> Node<Map, (Self,)> {
        Node::new(Map::Invert, (self,))
    }

    /// Turns failure into success. It has no state, and a stop or an error passes through unchanged.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// assert_eq!(Trial::new(fail().force_success(), ()).finish(), Ok(()));
    /// ```
    #[doc(alias = "Succeeder", alias = "Optional")]
    fn force_success(self) -> Node<Map, (Self,)> {
        Node::new(Map::ForceSuccess, (self,))
    }

    /// Turns success into failure. It has no state, and a stop or an error passes through unchanged.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// assert_eq!(Trial::new(succeed().force_failure(), ()).finish(), Err(Halt::Failed));
    /// ```
    #[doc(alias = "Failer")]
    fn force_failure(self) -> Node<Map, (Self,)> {
        Node::new(Map::ForceFailure, (self,))
    }

    /// Asks the node to stop once it has run for `limit`, and fails when it has ended.
    ///
    /// The node is polled first, so a result on the very frame of the limit stands. Each run has
    /// its own limit. A stop from above is passed on, and the limit still runs out meanwhile.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial, stand_in}};
    /// let mut trial = Trial::new(stand_in("search").never_ends().cleanup(2).timeout(FRAME * 5), ());
    /// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 7));
    /// ```
    #[doc(alias = "BehaveTimeout", alias = "TimeMax")]
    fn timeout(self, limit: Duration) -> Timeout<Self> {
        Node::new(TimeLimit::new(limit.into()), (self,))
    }

    /// Like [`timeout`](Self::timeout), for a limit that is [read](Tuning) as each run starts.
    fn timeout_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        self,
        limit: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<TimeLimit, (Self,), A, W> {
        Node::new(TimeLimit::new(tuning::length(limit)), (self,)).typed()
    }

    /// Holds back a success until `minimum` has passed since the start. A stop ends the hold, and
    /// each run counts from its own start.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial}};
    /// let mut trial = Trial::new(succeed().at_least(FRAME * 3), ());
    /// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 3));
    /// ```
    #[doc(alias = "TimeMin")]
    fn at_least(self, minimum: Duration) -> AtLeast<Self> {
        Node::new(Minimum::new(minimum.into()), (self,))
    }

    /// Like [`at_least`](Self::at_least), for a minimum that is [read](Tuning) as each run starts.
    fn at_least_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        self,
        minimum: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Minimum, (Self,), A, W> {
        Node::new(Minimum::new(tuning::length(minimum)), (self,)).typed()
    }

    /// Waits, if need be, until `length` has passed since the node last started.
    ///
    /// A selector waits with it, and tries no other child meanwhile. To have it go on to the next,
    /// add [`fail_while_cooling`](Cooldown::fail_while_cooling).
    ///
    /// The cooldown is the agent's, and outlives the run: leaving the branch, a stop and a restore
    /// are no way round it. A run that is skipped does not spend it.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial, stand_in}};
    /// let fight = selector((stand_in("hit").cooldown(FRAME * 3).fail_while_cooling(), stand_in("circle")));
    /// Trial::new(forever(fight), ()).ticks(4).assert_ran(["hit", "circle", "circle", "hit"]);
    /// ```
    fn cooldown(self, length: Duration) -> Cooldown<Self> {
        Node::new(Cooling::new(length.into()), (self,))
    }

    /// Like [`cooldown`](Self::cooldown), for a length that is [read](Tuning) as each cooldown starts.
    fn cooldown_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        self,
        length: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Cooling, (Self,), A, W> {
        Node::new(Cooling::new(tuning::length(length)), (self,)).typed()
    }

    /// Runs the node with this probability, from the agent's generator, and otherwise fails. A
    /// reactive node's re-check looks at the next roll without using it up. It rolls once for each
    /// run, and passes a stop on.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let bark = effect("bark", |barks: &mut u32, _| *barks += 1).chance(0.25);
    /// assert!((200..300).contains(Trial::new(forever(bark), 0).ticks(1000).agent()));
    /// ```
    #[doc(alias = "Random")]
    fn chance(self, probability: f64) -> Node<Chance, (Self,)> {
        Node::new(Chance(Setting::Fixed(probability)), (self,))
    }

    /// Like [`chance`](Self::chance), for a probability that is [read](Tuning) at each roll.
    fn chance_with<A: 'static, W: 'static, T: Tuning<f64>>(
        self,
        probability: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Chance, (Self,), A, W> {
        Node::new(Chance(tuning::setting(probability)), (self,)).typed()
    }

    /// Runs the node until it has once succeeded or failed, and from then on gives that result at
    /// once. The agent remembers it for as long as it runs this tree, or until a
    /// [`fresh_memory`](Self::fresh_memory) above it starts. A stopped run does not count.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let day = sequence((stand_in("unpack").run_once(), stand_in("trade")));
    /// Trial::new(forever(day), ()).ticks(2).assert_ran(["unpack", "trade", "trade"]);
    /// ```
    #[doc(alias = "Init")]
    fn run_once(self) -> Once<Self> {
        Node::new(FirstTime::default(), (self,))
    }

    #[doc(hidden)]
    fn once(self) -> Once<Self> {
        self.run_once()
    }

    /// Starts the node with nothing left from its earlier runs: every `run_once`, cooldown, kept place
    /// and [`Cx::memory`] in it is as new, and so are the private keys of a file's subtrees. Other
    /// keys and messages stay. It has no state, and passes a stop on.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let fight = sequence((stand_in("roar").run_once(), stand_in("bite"))).repeat(2);
    /// let mut trial = Trial::new(fight.fresh_memory().repeat(2), ());
    /// assert_eq!(trial.finish(), Ok(()));
    /// trial.assert_ran(["roar", "bite", "bite", "roar", "bite", "bite"]);
    /// ```
    #[doc(alias = "reset")]
    fn fresh_memory(self) -> Node<Forgetting, (Self,)> {
        Node::new(Forgetting, (self,))
    }

    /// Runs the node `count` times, or endlessly for `None`, in laps as [`forever`](crate::node::forever)
    /// does. It fails as soon as a lap does. A stop goes to the present lap and no other begins;
    /// the next run counts from zero.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let mut trial = Trial::new(stand_in("knock").frames(2).repeat(3), ());
    /// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 6));
    /// ```
    #[doc(alias = "Repeater")]
    fn repeat(self, count: impl Into<Option<u32>>) -> Repeat<Self> {
        Node::new(Loop(Times::new(Setting::Fixed(count.into()))), (self,))
    }

    /// Like [`repeat`](Self::repeat), for a count that is [read](Tuning) before and after each lap.
    fn repeat_with<A: 'static, W: 'static, T: Tuning<u32>>(
        self,
        count: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Loop<Times>, (Self,), A, W> {
        Node::new(Loop(Times::new(tuning::setting(count).map(Some))), (self,)).typed()
    }

    /// Repeats the node until it fails, and then succeeds. It has no state. A stop goes to the
    /// present lap, and no other begins.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let unload = effect("unload", |crates: &mut Vec<u8>, _| crates.pop().is_some());
    /// let mut trial = Trial::new(unload.repeat_until_failure(), vec![1, 2]);
    /// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 2));
    /// ```
    #[doc(alias = "While")]
    fn repeat_until_failure(self) -> Node<Loop<UntilFailure>, (Self,)> {
        Node::new(Loop(UntilFailure), (self,))
    }

    /// Runs the node and then `test`, until the test succeeds. It fails as soon as the node does.
    /// It has no state. A stop goes to whichever of the two is running, and no lap follows.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let dig = effect("dig", |depth: &mut u32, _| *depth += 1);
    /// let mut trial = Trial::new(dig.repeat_until(condition("deep", |depth: &u32, _| *depth == 3)), 0);
    /// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 3));
    /// ```
    #[doc(alias = "RepeatUntil")]
    fn repeat_until<T: Decorate>(self, test: T) -> Node<Loop<UntilTest>, (Self, T)> {
        Node::new(Loop(UntilTest), (self, test))
    }

    /// Runs the node until it succeeds, at most `attempts` times in all, or endlessly for `None`.
    ///
    /// Neither an error nor a stop is retried, and a stop ends a back-off. The next run counts from
    /// zero.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial, stand_in}};
    /// let mut trial = Trial::new(stand_in("call").fails().retry(3).backoff(FRAME * 2, FRAME * 60), ());
    /// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 2 + 4));
    /// ```
    #[doc(alias = "RepeatUntilSuccess", alias = "RetryUntilSuccessful")]
    fn retry(self, attempts: impl Into<Option<u32>>) -> Retry<Self> {
        Node::new(Loop(Attempts::new(Setting::Fixed(attempts.into()))), (self,))
    }

    /// Like [`retry`](Self::retry), for a count that is [read](Tuning) before and after each attempt.
    fn retry_with<A: 'static, W: 'static, T: Tuning<u32>>(
        self,
        attempts: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Loop<Attempts>, (Self,), A, W> {
        Node::new(Loop(Attempts::new(tuning::setting(attempts).map(Some))), (self,)).typed()
    }

    /// Runs the node under a `check` that is called first on every frame. When the check is
    /// [`Done`](Progress::Done), the node is asked to stop and that is the outcome.
    ///
    /// `init` makes the check's data for each run. The data is saved in snapshots. A stop from above
    /// is passed on, and the check is not called again.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let hold_ground = idle().run_while(
    ///     |health: &u32, _| *health,
    ///     |health, _, at_start| if *health < *at_start / 2 { Progress::Done(Err(Halt::Failed)) } else { Progress::Running },
    /// );
    /// let mut trial = Trial::new(hold_ground, 100);
    /// *trial.ticks(3).agent_mut() = 40;
    /// assert_eq!(trial.tick().outcome(), Some(Err(Halt::Failed)));
    /// ```
    #[doc(alias = "While")]
    fn run_while<A, W, S, I, C>(self, init: I, check: C) -> Node<RunWhile<A, W, I, C>, (Self,)>
    where
        S: Serialize + DeserializeOwned + Send + 'static,
        I: Fn(&A, &W) -> S + Clone + Send + Sync + 'static,
        C: Fn(&A, &W, &mut S) -> Progress + Clone + Send + Sync + 'static,
    {
        Node::new(RunWhile::new(init, check), (self,))
    }

    /// Runs `service` to its end before the node starts, and again on every frame while the node
    /// runs.
    ///
    /// The service is any node. One that takes time runs beside the node, never overlaps itself,
    /// and is asked to stop when the node ends. Its result is ignored, unless it is an error. A
    /// stop from above goes to both, and each run begins with the service.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial}};
    /// let scan = effect("scan", |scans: &mut u32, _| *scans += 1);
    /// assert_eq!(*Trial::new(idle().service(scan).every(FRAME * 4), 0).ticks(9).agent(), 3);
    /// ```
    fn service<S: Decorate>(self, service: S) -> Service<Self, S> {
        Node::new(Serving(Pace::EVERY_FRAME), (self, service))
    }

    /// Takes a place in `pool` for as long as the node runs or winds down, queueing for one if need
    /// be. Any stop gives up the place, or the spot in the queue.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let attack_slots = Pool::new(1);
    /// let attack = |name| stand_in(name).frames(2).limit(&attack_slots);
    /// let mut trial = Trial::new(join(["first", "second"].map(attack)), ());
    /// trial.tick().assert_running(["first"]).ticks(2).assert_running(["second"]);
    /// ```
    #[doc(alias = "Semaphore")]
    fn limit(self, pool: &Pool) -> Limit<Self> {
        Node::new(Limiting::new(pool), (self,))
    }

    /// Runs `branch` after the node, however it ends or is asked to stop. The outcome is the
    /// node's; the branch's is only an event.
    ///
    /// The branch does not hear outside requests, but their deadline holds. A ForceStop skips it.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let mut trial = Trial::new(stand_in("fight").fails().finally(stand_in("sheathe").frames(2)), ());
    /// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 2));
    /// ```
    fn finally<B: Decorate>(self, branch: B) -> Node<Cleanup, (Self, B)> {
        Node::new(Cleanup::Always, (self, branch))
    }

    /// Like [`finally`](Self::finally), but `cleanup` is an async function, and runs only if the
    /// node was asked to stop, once the node has ended or been dropped.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// let channel = idle().on_stop(async |cx: Cx<&str>| {
    ///     cx.next_frame().await?;
    ///     cx.with(|spell, _| *spell = "fizzled");
    ///     Ok(())
    /// });
    /// let mut trial = Trial::new(channel, "glowing");
    /// trial.tick().request_stop();
    /// assert_eq!((trial.finish(), *trial.agent()), (Err(Halt::Stopped), "fizzled"));
    /// ```
    fn on_stop<A, W, F, Fut>(self, cleanup: F) -> Node<Cleanup, (Self, Action<A, W, F>)>
    where
        A: 'static,
        W: 'static,
        F: FnOnce(Cx<A, W>) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Outcome> + Send + 'static,
    {
        Node::new(Cleanup::OnStop, (self, action("cleanup", cleanup)))
    }

    /// Runs `branch` if the node ends with [`Halt::Error`], and ends as that does. The error is at
    /// [`Cx::caught_error`]. A panic is not caught: it ends the agent. A stop goes to whichever of
    /// the two is running, and the branch does not start after one.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let trade = stand_in("ask bank").ends_with(Err(Halt::Error)).on_error(stand_in("apologise"));
    /// assert_eq!(Trial::new(trade, ()).finish(), Ok(()));
    /// ```
    #[doc(alias = "catch")]
    fn on_error<B: Decorate>(self, branch: B) -> Node<OnError, (Self, B)> {
        Node::new(OnError, (self, branch))
    }

    /// Hides outside stop requests from the node, so that it finishes if it can within their grace
    /// period. Timeouts, races and guards inside it work as usual. It has no state, and after a
    /// request it ends `Stopped` whatever the node answers.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let swing = sequence((stand_in("wind up").frames(3), stand_in("hit"))).uninterruptible();
    /// let mut trial = Trial::new(swing, ());
    /// trial.tick().request_stop();
    /// assert_eq!(trial.finish(), Err(Halt::Stopped));
    /// trial.assert_ran(["wind up", "hit"]);
    /// ```
    fn uninterruptible(self) -> Node<Uninterruptible, (Self,)> {
        Node::new(Uninterruptible, (self,))
    }

    /// Sets the grace period of the requests that are made inside the node. A request from outside
    /// gets at most this long here, and never longer than its own deadline. It has no state.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, Trial, stand_in}};
    /// let mut trial = Trial::new(stand_in("cast").never_ends().cleanup(50).grace(FRAME * 2), ());
    /// trial.tick().request_stop();
    /// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Stopped), 3));
    /// ```
    fn grace(self, period: Duration) -> Node<Grace, (Self,)> {
        Node::new(Grace(period.into()), (self,))
    }

    /// Like [`grace`](Self::grace), for a period that is [read](Tuning) whenever the node is polled.
    fn grace_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        self,
        period: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Grace, (Self,), A, W> {
        Node::new(Grace(tuning::length(period)), (self,)).typed()
    }

    /// Shows `value` to clients for as long as the node runs or winds down. The game reads it with
    /// [`Stage::cues`](crate::Stage::cues), and a leaf can [change](Cx::set_cue) its own.
    ///
    /// Each run of the node is a new [run](crate::Cue::run) of the cue, which a move keeps. A node
    /// that always ends at once is refused, since nobody would see its cue.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::FRAME};
    /// const LABEL: CueKey<String> = CueKey::new("label");
    ///
    /// let mut stage = Stage::new();
    /// let mage = stage.spawn(&Tree::new("mage", wait(FRAME * 4).cue(&LABEL, "chant".into())), ());
    /// (0..2).for_each(|_| stage.tick(&mut (), FRAME));
    /// let cue = &stage.cues(mage, &LABEL)[0];
    /// assert_eq!((cue.value.as_str(), cue.progress(stage.now())), ("chant", Some(0.25)));
    /// ```
    #[doc(alias = "animation", alias = "tag")]
    fn cue<T: Serialize>(self, key: &CueKey<T>, value: T) -> Node<Showing, (Self,)> {
        Node::new(Showing::new(key, &value), (self,))
    }

    /// Makes a node for agents of type `B` one for agents of type `A`, by lending it a `part` of
    /// the agent. It has no state, and passes a stop on.
    ///
    /// `part` is called whenever the node reaches its agent. A tree is refused if that leaves the
    /// node with the tree's own agent and world types. [`Cx::spawn`] and [`Cx::peek`] deal in whole
    /// agents, so they panic on a `Cx` of the part's type.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::Trial};
    /// struct Wolf { howls: u32 }
    /// struct Npc { wolf: Wolf }
    /// struct Forest;
    ///
    /// fn howl() -> impl Behavior<Wolf> {
    ///     effect("howl", |wolf: &mut Wolf, _| wolf.howls += 1)
    /// }
    ///
    /// let howl = howl().project_agent(|npc: &mut Npc| &mut npc.wolf).in_any_world();
    /// let mut trial = Trial::in_world(howl, Npc { wolf: Wolf { howls: 0 } }, Forest);
    /// assert_eq!(trial.tick().agent().wolf.howls, 1);
    /// ```
    #[doc(alias = "lens", alias = "map_agent")]
    fn project_agent<A: 'static, B: 'static, W: 'static>(
        self,
        part: impl Fn(&mut A) -> &mut B + Send + Sync + 'static,
    ) -> Boxed<A, W>
    where
        Self: Behavior<B, W>,
    {
        project(self, move |agent: &mut A, world: &mut W| (part(agent), world))
    }

    /// Like [`project_agent`](Self::project_agent), for a `part` of the world.
    #[doc(alias = "map_world")]
    fn project_world<A: 'static, W: 'static, V: 'static>(
        self,
        part: impl Fn(&mut W) -> &mut V + Send + Sync + 'static,
    ) -> Boxed<A, W>
    where
        Self: Behavior<A, V>,
    {
        project(self, move |agent: &mut A, world: &mut W| (agent, part(world)))
    }

    /// Like [`project_world`](Self::project_world), for a node that needs no world.
    fn in_any_world<A: 'static, W: 'static>(self) -> Boxed<A, W>
    where
        Self: Behavior<A, ()>,
    {
        if TypeId::of::<W>() == TypeId::of::<()>() {
            return Boxed::from_erased(self.erase());
        }
        // A box of nothing allocates nothing.
        self.project_world(|_: &mut W| Box::leak(Box::new(())))
    }

    /// A decorator of your own: an async function that runs the node through a [`Child`]. It
    /// behaves as a [`composite`](crate::node::composite) of your own does.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use arborway::{prelude::*, testing::{FRAME, Trial, stand_in}};
    /// /// Spaces the child's starts ten frames apart, after a burst of two.
    /// async fn rate_limit(cx: Cx<()>, child: Child) -> Outcome {
    ///     let delay = cx.try_once("book", |_, _| cx.memory(|booked: &mut Duration| {
    ///         *booked = cx.now().max(*booked) + FRAME * 10;
    ///         booked.saturating_sub(cx.now() + FRAME * 20)
    ///     }))?;
    ///     cx.wait_named("turn", delay).await?;
    ///     child.run().await
    /// }
    ///
    /// let mut trial = Trial::new(forever(stand_in("shout").decorate("rate limit", rate_limit)), ());
    /// assert_eq!(trial.ticks(10).ran().len(), 2);
    /// assert_eq!(trial.ticks(20).ran().len(), 4);
    /// ```
    fn decorate<A, W, F, Fut>(
        self,
        name: impl Into<Name>,
        run: F,
    ) -> Node<Custom<A, W, F, Child>, (Self,)>
    where
        F: FnOnce(Cx<A, W>, Child) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Outcome> + Send + 'static,
    {
        Node::new(Custom::new(run), (self,)).with_name(name)
    }
}

//! The traits of public types that users rely on. Auto traits can be lost by a change to a private
//! field, so each is pinned here, and a loss is a compile error.

use std::cell::Cell;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::marker::PhantomPinned;
use std::rc::Rc;
use std::time::Duration;

use arborway::migration::store::{self, FolderStore, MemoryStore, RedisStore};
use arborway::migration::{self, Checkpoint, Game, Host, Standby};
use arborway::prelude::*;
use arborway::{observe, testing, xml, *};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An agent with no more than the crate asks of one.
type Npc = (Cell<u8>, PhantomPinned);
/// A world with no more than a stage asks of one.
type Local = Rc<PhantomPinned>;

macro_rules! have {
    ($([$($bounds:tt)+] for $($type:ty),+;)+) => {$(
        const _: () = {
            const fn has<T: $($bounds)+>() {}
            $(has::<$type>();)+
        };
    )+};
}

have! {
    [Clone + Debug + Send + Sync + Unpin] for
        Tree<Npc, Local>, Boxed<Npc, Local>, StageHandle<Npc, Local>, Key<u8>, Board, SharedBoard,
        Mailbox, ShardedHandle<Npc, u8, Cell<u8>>, Pool, Snapshot, Delta, Replica, Checkpoints, Event, NodeRef, StopReason,
        draw::Drawing, observe::Activity, observe::Census, observe::Watchdog, Checkpoint, Standby,
        migration::Tenure, migration::Health, migration::Zone, store::Command, store::ZoneState,
        inspector::Inspector<Npc>, xml::Registry<Npc, Local>, xml::Loader<Npc, Local>,
        xml::Input<u8>, xml::Output<u8>, testing::Difference, history::Recorder, history::History,
        history::Story, history::Entry;
    [Copy + Debug + Send + Sync + Unpin] for
        Cx<Npc, Local>, Routine<Npc, Local>, Child, Handles, Topic<Cell<u8>>, Progress, Stops, observe::Figures,
        migration::Timing, migration::Receipt, SnapshotMark;
    [Copy + Eq + Hash + Send + Sync] for Outcome, Ending, StopCause, AgentChange, observe::ObserverId;
    [Copy + Ord + Hash + Display + Serialize + DeserializeOwned + Send + Sync] for
        AgentId, IdempotencyKey;
    [Send + Sync + Unpin] for
        Ticket<Cell<u8>>, KeyObserver<u8>, FixedRate, Exit<u8>, Host, migration::Fleet, migration::Arrival, arborway::LifelongId, FolderStore, MemoryStore,
        RedisStore, xml::Watch<Npc, Local>;
    [Send] for
        Stage<Npc, Local>, Run<Npc, Cell<u8>>, Exit<Npc>, Game<Npc, u8>, migration::Peer<Npc, u8>, migration::Border<Npc, u8>, observe::Observer,
        testing::Trial<Npc>, ShardedStage<Npc, u8, Cell<u8>>, BorrowedRun<'static, Npc, Cell<u8>>;
    [Unpin] for Stage<u8, Local>, testing::MoveCheck<'static, Npc, Local>;
    [Error + Clone + Send + Sync + 'static] for
        Halt, TreeError, BuildError, PathError, NoSuchAgent, ControlError, HandleError, KeyError,
        SendError<u8>, TooLate, SnapshotError, FormatError, RestoreError, ReplicaError,
        migration::HostError, migration::SaveError, migration::NameError, migration::BorderError,
        migration::Loss, xml::LoadError, xml::PortError;
    [Error + Send + Sync + 'static] for store::StoreError, migration::conformance::Failure, history::HistoryError;
}

const _: () = assert!(size_of::<Outcome>() == 1 && size_of::<Cx<Npc, Local>>() == 0);

fn is_send(_: impl Future + Send) {}

/// A leaf's future must be `Send`, so all that it can await must be, whatever agent and world are.
#[expect(dead_code, reason = "it only has to compile")]
fn waits_are_send(cx: Cx<Npc, Local>, child: Child, mut key: KeyObserver<u8>) {
    is_send(cx.wait(Duration::ZERO));
    is_send(cx.wait_named("", Duration::ZERO));
    is_send(cx.next_frame());
    is_send(cx.until_stopped(async {}));
    is_send(cx.shield(async {}));
    is_send(cx.once_async("", async { Ok(()) }));
    is_send(cx.request(|_, _, _: Ticket| {}));
    is_send(cx.receive(&Topic::<Cell<u8>>::transient("")));
    is_send(cx.exit_of(cx.id()));
    is_send(cx.checkpointed());
    is_send(child.run());
    is_send(key.changed());
}

/// So must a routine's steps.
#[expect(dead_code, reason = "it only has to compile")]
fn steps_are_send(r: Routine<Npc, Local>, tree: Tree<Npc, Local>, id: AgentId) {
    is_send(r.wait(Duration::ZERO));
    is_send(r.receive(&Topic::<Cell<u8>>::new("")));
    is_send(r.shield(r.call("", async |_| Ok(Cell::new(0)))));
    is_send(r.run(&tree));
    is_send(r.request("", |_, _, _: Ticket| {}));
    is_send(r.section("", async || Ok(())));
    is_send(r.laps("", 0, async |lap: u8| Ok(std::ops::ControlFlow::<(), _>::Continue(lap))));
    is_send(r.exit_of(id));
}

/// A server's loop can be given to `tokio::spawn`.
#[expect(dead_code, reason = "it only has to compile")]
fn servers_are_send(
    mut stage: Stage<Npc, Cell<u8>>,
    tree: Tree<Npc, Cell<u8>>,
    id: AgentId,
    standby: Standby,
    mut game: Game<u8, u8>,
    other_game: Game<u8, u8>,
) {
    is_send(stage.handle().with(|_, _| ()));
    is_send(stage.handle().run_on(id, &tree));
    is_send(
        stage.run_at(&mut Cell::new(0), Duration::ZERO, |_, _| std::ops::ControlFlow::Break(())),
    );
    is_send(FixedRate::new(Duration::ZERO).next_frame());
    is_send(standby.take_over(async |_| Ok::<_, Halt>(())));
    is_send(game.hand_over());
    is_send(game.release());
    is_send(other_game.run(Duration::ZERO, &CancellationToken::new(), |_, _, _| {}));
}

/// So can a handler that lends its player to a run, under whichever combinator.
#[expect(dead_code, reason = "it only has to compile")]
fn handlers_are_send(tree: Tree<Npc, Cell<u8>>, mut players: [(Npc, Cell<u8>); 2]) {
    is_send(async move {
        let [(ann, hers), (bob, his)] = &mut players;
        let limited = tokio::time::timeout(Duration::ZERO, tree.run_mut_in(ann, hers));
        let _ = tokio::join!(limited, tree.run_mut_in(bob, his));
        futures::future::join_all([tree.run_mut_in(ann, hers)]).await;
    });
}

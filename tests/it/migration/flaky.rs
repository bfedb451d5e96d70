//! One process's unreliable way to a memory store.

use std::future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::migration::store::{Command, MemoryStore, ZoneState};
use arborway::migration::{Checkpoint, Store, StoreError, Zone};
use futures::future::BoxFuture;
use tokio::time::sleep;

/// What becomes of a command.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fate {
    Arrives,
    Fails,
    Full,
    Hangs,
    Panics,
    Refused,
    ReplyLost,
    SlowReply(Duration),
    /// It fails at once, and arrives later all the same.
    Late(Duration),
}

type Plan = Box<dyn FnMut(&Command) -> Fate + Send>;

pub(super) struct Flaky {
    store: Arc<dyn Store>,
    plan: Mutex<Plan>,
    load_time: Mutex<Duration>,
}

pub(super) fn is_write(command: &Command) -> bool {
    matches!(command, Command::Write { .. })
}

impl Flaky {
    /// Two processes' ways to one new store.
    pub(super) fn pair() -> [Arc<Self>; 2] {
        let store: Arc<dyn Store> = Arc::new(MemoryStore::new());
        [store.clone(), store].map(Self::to)
    }

    pub(super) fn to(store: Arc<dyn Store>) -> Arc<Self> {
        let plan: Plan = Box::new(|_| Fate::Arrives);
        Arc::new(Self { store, plan: plan.into(), load_time: Mutex::default() })
    }

    pub(super) fn slow_loads(&self, time: Duration) {
        *self.load_time.lock().unwrap() = time;
    }

    pub(super) fn plan(&self, plan: impl FnMut(&Command) -> Fate + Send + 'static) {
        *self.plan.lock().unwrap() = Box::new(plan);
    }

    /// Gives `fate` to the commands that `picks` picks. The rest arrive.
    pub(super) fn only(&self, fate: Fate, picks: fn(&Command) -> bool) {
        self.plan(move |command| if picks(command) { fate } else { Fate::Arrives });
    }
}

impl Store for Flaky {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        let fate = self.plan.lock().unwrap()(command);
        Box::pin(async move {
            let (place, cause) = ("the test's store".into(), "planned".into());
            match fate {
                Fate::Arrives => return self.store.apply(zone, command).await,
                Fate::Fails => {}
                Fate::Full => return Err(StoreError::Full { place, cause }),
                Fate::Refused => return Err(StoreError::Refused { place, cause }),
                Fate::Hangs => future::pending().await,
                Fate::Panics => panic!("a bug in the store"),
                Fate::ReplyLost => drop(self.store.apply(zone, command).await),
                Fate::SlowReply(delay) => {
                    let reply = self.store.apply(zone, command).await;
                    sleep(delay).await;
                    return reply;
                }
                Fate::Late(delay) => {
                    let (store, zone, command) =
                        (self.store.clone(), zone.clone(), command.clone());
                    tokio::spawn(async move {
                        sleep(delay).await;
                        store.apply(&zone, &command).await
                    });
                }
            }
            Err(StoreError::Unavailable { place, cause })
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        let time = *self.load_time.lock().unwrap();
        Box::pin(async move {
            if !time.is_zero() {
                sleep(time).await;
            }
            self.store.load(zone).await
        })
    }
}

impl std::fmt::Debug for Flaky {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.store.fmt(f)
    }
}

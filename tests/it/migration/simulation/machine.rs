//! What can go wrong with the machine under a process.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::ready;
use std::time::Duration;

use arborway::migration::Store;
use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::millis;
use crate::migration::HOUR;
use crate::migration::flaky::{Fate, Flaky, is_write};

/// What is wrong with a process's way to the store.
#[derive(Clone, Copy)]
pub(super) enum Sickness {
    None,
    Away,
    Flaky,
    Full,
    SlowLoads,
}

impl Sickness {
    pub(super) const ALL: [Self; 4] = [Self::Away, Self::Flaky, Self::Full, Self::SlowLoads];
}

#[derive(Clone)]
pub(super) struct Machine {
    store: Arc<Flaky>,
    state: Arc<Mutex<State>>,
}

struct State {
    /// Until when its work is not polled.
    held_until: Instant,
    /// Until when its calls get nowhere either.
    frozen_until: Instant,
    dice: Rng,
}

impl Machine {
    pub(super) fn new(store: Arc<dyn Store>, dice: Rng) -> Self {
        let state = State { held_until: Instant::now(), frozen_until: Instant::now(), dice };
        let machine = Self { store: Flaky::to(store), state: Arc::new(Mutex::new(state)) };
        machine.fall_ill(Sickness::None);
        machine
    }

    pub(super) fn store(&self) -> Arc<dyn Store> {
        self.store.clone()
    }

    /// Polls `work` except while the machine is held up.
    pub(super) fn runs<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        let state = self.state.clone();
        async move {
            let (mut work, mut hold) = (pin!(work), pin!(sleep(Duration::ZERO)));
            let work = poll_fn(|task| {
                let until = state.lock().unwrap().held_until;
                if until > Instant::now() {
                    hold.as_mut().reset(until);
                    ready!(hold.as_mut().poll(task));
                }
                work.as_mut().poll(task)
            });
            work.await
        }
    }

    /// As a slow frame does. Renewals go on.
    pub(super) fn hold_up(&self, time: Duration) {
        self.state.lock().unwrap().held_until = Instant::now() + time;
    }

    pub(super) fn freeze(&self, time: Duration) {
        self.hold_up(time);
        self.state.lock().unwrap().frozen_until = Instant::now() + time;
    }

    /// Nothing that it sends from now on arrives.
    pub(super) fn unplug(&self) {
        self.store.plan(|_| Fate::Fails);
    }

    pub(super) fn fall_ill(&self, sickness: Sickness) {
        let (state, mut dice) = (self.state.clone(), self.state.lock().unwrap().dice.fork());
        self.store.slow_loads(if matches!(sickness, Sickness::SlowLoads) {
            HOUR
        } else {
            Duration::ZERO
        });
        self.store.plan(move |command| {
            let frozen_for = state.lock().unwrap().frozen_until - Instant::now();
            match (sickness, dice.u8(..12)) {
                _ if !frozen_for.is_zero() => Fate::Late(frozen_for),
                (Sickness::Away, _) | (Sickness::Flaky, 0) => Fate::Fails,
                (Sickness::Full, _) if is_write(command) => Fate::Full,
                (Sickness::Flaky, 1) => Fate::Hangs,
                (Sickness::Flaky, 2) => Fate::ReplyLost,
                (Sickness::Flaky, 3) => Fate::SlowReply(millis(&mut dice, 1500)),
                (Sickness::Flaky, 4) => Fate::Late(millis(&mut dice, 4000)),
                _ => Fate::Arrives,
            }
        });
    }
}

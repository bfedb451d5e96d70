//! One agent on either driver, stepped a frame at a time.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{CancellationToken, Mailbox, NodeRef, Run};
use tokio::task::coop::unconstrained;

use super::FRAME;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Driver {
    Stage,
    Run,
}

impl Driver {
    pub(crate) const BOTH: [Self; 2] = [Self::Stage, Self::Run];
}

/// A tree, and the settings that both drivers have.
#[derive(Clone)]
pub(super) struct Setup<A> {
    tree: Tree<A>,
    pub(super) grace: Option<Duration>,
    pub(super) seed: u64,
}

impl<A> Setup<A> {
    pub(super) fn new(tree: Tree<A>) -> Self {
        Self { tree, grace: None, seed: 0 }
    }
}

/// Runs a script, which advances the clock by a frame after each of its player's.
pub(crate) fn on_paused_clock<T>(script: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    // Running out of tokio's budget would hide a run that spins.
    runtime.block_on(unconstrained(script))
}

pub(super) struct Player<A: 'static> {
    pub(super) board: Board,
    pub(super) mailbox: Mailbox,
    driver: Live<A>,
}

enum Live<A: 'static> {
    Stage(Box<Stage<A>>, AgentId),
    Run { awaited: Awaited<A>, tokens: [CancellationToken; 2] },
}

/// A run that is polled only when it has been woken, so that a lost wake-up shows.
pub(crate) struct Awaited<A: 'static, W: 'static = ()> {
    pub(crate) run: Pin<Box<Run<A, W>>>,
    /// How many polls it took when it was last served.
    pub(crate) polls: u32,
    woken: Arc<Woken>,
}

impl<A, W> Awaited<A, W> {
    pub(crate) fn new(run: Run<A, W>) -> Self {
        Self { run: Box::pin(run), polls: 0, woken: Arc::new(Woken(true.into())) }
    }

    /// Polls it until it sleeps or ends.
    pub(crate) fn serve(&mut self) -> Option<Exit<A, W>> {
        let waker = Waker::from(Arc::clone(&self.woken));
        self.polls = 0;
        while self.polls < 100_000 {
            if !self.woken.0.swap(false, Ordering::SeqCst) {
                return None;
            }
            self.polls += 1;
            if let Poll::Ready(exit) = self.run.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Some(exit);
            }
        }
        panic!("the run keeps waking itself, so a paused clock would never advance")
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl<A: Send + 'static> Player<A> {
    pub(super) fn new(
        setup: &Setup<A>,
        driver: Driver,
        agent: A,
        observer: Option<Observer>,
    ) -> Self {
        if driver == Driver::Stage {
            let mut stage = Box::new(Stage::with_seed(setup.seed));
            setup.grace.into_iter().for_each(|grace| stage.set_grace(grace));
            observer.into_iter().for_each(|observer| _ = stage.add_observer(observer));
            let id = stage.spawn(&setup.tree, agent);
            let (board, mailbox) = (stage.board(id).unwrap(), stage.mailbox(id).unwrap());
            return Self { board, mailbox, driver: Live::Stage(stage, id) };
        }
        let tokens = [CancellationToken::new(), CancellationToken::new()];
        let run = setup.tree.run(agent).frame_period(FRAME).seed(setup.seed);
        let run = run.request_stop_on(tokens[0].clone()).force_stop_on(tokens[1].clone());
        let run = setup.grace.into_iter().fold(run, Run::grace);
        let run = observer.into_iter().fold(run, Run::add_observer);
        let (board, mailbox) = (run.board(), run.mailbox());
        Self { board, mailbox, driver: Live::Run { awaited: Awaited::new(run), tokens } }
    }

    pub(super) fn stop(&mut self, by_force: bool) {
        match &mut self.driver {
            Live::Stage(stage, id) if by_force => stage.force_stop(*id).unwrap(),
            Live::Stage(stage, id) => stage.request_stop(*id).unwrap(),
            Live::Run { tokens, .. } => tokens[usize::from(by_force)].cancel(),
        }
    }

    pub(super) fn running(&self) -> Vec<NodeRef> {
        match &self.driver {
            Live::Stage(stage, id) => stage.running(*id),
            Live::Run { awaited, .. } => awaited.run.running(),
        }
    }

    pub(super) fn frame(&mut self) -> Option<Exit<A>> {
        match &mut self.driver {
            Live::Stage(stage, _) => {
                stage.tick(&mut (), FRAME);
                stage.drain_exits().next().map(|(_, exit)| exit)
            }
            Live::Run { awaited, .. } => awaited.serve(),
        }
    }
}

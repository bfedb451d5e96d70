//! What the rules of code need in order to take their parameters from ports and scripts.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use super::Look;
use crate::cx::or_halt::raise;
use crate::node::composites::utility::Scorer;
use crate::node::decorators::loops::{Ended, Policy};
use crate::node::decorators::once::FirstTime;
use crate::node::kit::*;
use crate::xml::port::{Input, Script};
use crate::xml::value::ValueType;

/// `KeepRunningUntilFailure`.
#[derive(Clone)]
pub(crate) struct KeepRunning;

impl Policy for KeepRunning {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "keep_running";

    fn after(&self, (): &mut (), ended: Ended<'_>) -> ControlFlow<Outcome, usize> {
        if ended.outcome == Err(Halt::Failed) { Break(ended.outcome) } else { Continue(0) }
    }
}

/// `RunOnce`, with its `then_skip`.
#[derive(Clone)]
pub(crate) struct RunOnce(pub(crate) Input<bool>);

impl RunOnce {
    fn rule(&self, look: Look<'_>) -> Result<FirstTime, Halt> {
        Ok(FirstTime { then_skips: look.read(&self.0)? })
    }
}

impl Rule for RunOnce {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "once"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_mark();
    }

    fn poll(&self, state: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        // The port does not matter to a child that is running, so it cannot cut that short.
        let rule = match node.running() {
            Some(_) => FirstTime::default(),
            None => self.rule(Look::of(node))?,
        };
        rule.poll(state, node)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        self.rule(Look::probing(&node))?.probe(node)
    }
}

/// A script for the score of each child.
#[derive(Clone)]
pub(crate) struct Scores(pub(crate) Arc<[Script]>);

impl Scorer for Scores {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn scores(&self, node: NodeId, scope: &Scope<'_>) -> Result<impl AsRef<[f32]>, Halt> {
        let mut board = Look::new(node, scope).board();
        let score = |script: &Script| {
            let value = script.eval(&mut board).map_err(raise)?;
            let real = value.as_real().ok_or_else(|| raise(value.mismatch(ValueType::Real)))?;
            Ok(real as f32)
        };
        self.0.iter().map(score).collect::<Result<smallvec::SmallVec<[f32; 8]>, Halt>>()
    }
}

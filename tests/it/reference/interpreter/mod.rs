//! The manual's rules as a program, written to be read and not to be fast.
//!
//! Each node is an async function, and every running node is polled in each of its agent's turns.
//! So there are no wakers, timers or saved states here to go wrong in the same way as the crate's.
//! From the crate it takes only the plain types that a trace is written in.

mod actor;
mod agent;
mod choice;
mod decorators;
mod dice;
mod guards;
mod interval;
mod leaves;
mod loops;
mod orders;
mod own;
mod parallel;
mod pool;
mod probe;
mod scope;
mod sensor;
mod serial;
mod stage;
mod states;
mod ticker;

use arborway::Outcome;

use self::orders::Part;
use self::scope::{Branch, Scope};
pub(super) use self::stage::interpret;
use crate::generate::spec::{Composite, Kind, Spec};
use crate::support::{FAILED, STOPPED};

/// Runs any node, by the rules that all of them share.
async fn run(node: &Spec, scope: &Scope) -> Outcome {
    // A silent order drops the node while nothing above it is polled, so it can borrow nothing.
    let own = node.clone();
    let rule = async move |scope: Scope| {
        // A stop beats a start.
        scope.go_on()?;
        match own.kind {
            Kind::Leaf(leaf) => leaves::run(leaf, own.tag, &scope).await,
            Kind::Decorator(decorator) => decorators::run(decorator, &own, &scope).await,
            Kind::Composite(composite) => run_composite(composite, &own, &scope).await,
        }
    };
    let outcome = orders::obey(node, Part::Node, scope, rule).await;
    // Nothing acts on a stopped node's answer, and a `Stopped` that nobody asked for is a failure.
    scope.go_on()?;
    if outcome == STOPPED { FAILED } else { outcome }
}

async fn run_composite(composite: Composite, node: &Spec, scope: &Scope) -> Outcome {
    let children = &*node.children;
    match composite {
        Composite::Sequence
        | Composite::Selector
        | Composite::KeepPlace { .. }
        | Composite::RandomSequence
        | Composite::RandomSelector { .. }
        | Composite::ReactiveSequence(_)
        | Composite::ReactiveSelector(_) => serial::run(composite, node, scope).await,
        Composite::Switch(rechecks) => choice::switch(rechecks, node, scope).await,
        Composite::Utility { rechecks, margin } => {
            choice::utility(rechecks, margin, node, scope).await
        }
        Composite::IfThen => choice::if_then(children, scope).await,
        Composite::WhileDo => loops::while_do(&children[0], &children[1], scope).await,
        Composite::Parallel(rule) => parallel::run(rule, children, scope).await,
        Composite::States(rule) => states::run(rule, node, scope).await,
        Composite::State => Branch::new(&children[0], scope).end().await,
        Composite::OwnSequence => own::sequence(children, scope).await,
        Composite::OwnJoin => own::join(children, scope).await,
    }
}

//! The leaves that work on the board.

use std::sync::Arc;

use crate::node::kit::*;
use crate::node::leaves::instant::Instant;
use crate::node::leaves::keys::{OnBoard, key_test};
use crate::xml::port::{Operand, Ports, Script};
use crate::xml::rule::{Part, names, nothing, part};
use crate::{Board, OrHalt};

fn effect(work: impl Fn(&Board) -> Outcome + Send + Sync + 'static) -> Part {
    let work = OnBoard(Arc::new(move |scope| work(scope.agent().own_board())));
    part(Node::new(Instant::effect(work), ()))
}

pub(super) fn script(ports: &mut Ports<'_>, _: Vec<Part>) -> Part {
    ports.script("code").map_or_else(nothing, |code| effect(move |board| code.run(board)))
}

/// A test that runs the script in `port`, and is named by its text.
pub(super) fn test(ports: &mut Ports<'_>, port: &str) -> Part {
    ports.script(port).map_or_else(nothing, |code| test_of(ports, port, code))
}

pub(super) fn test_of(ports: &Ports<'_>, port: &str, code: Script) -> Part {
    let (name, keys) = (ports.text(port).to_owned(), names(code.keys()));
    part(key_test(name, keys, move |board| code.holds(board)?.or_fail()))
}

pub(super) fn set(ports: &mut Ports<'_>, _: Vec<Part>) -> Part {
    let value = ports.operand("value");
    let Some((target, _)) = ports.key("output_key") else { return nothing() };
    effect(move |board| match &value {
        Operand::Literal(text) => {
            target.set(board, text.clone()).map(drop).map_err(|cause| target.raise(cause))
        }
        Operand::Key(source) => target.copy(board, source)?.or_fail(),
    })
}

pub(super) fn unset(ports: &mut Ports<'_>, _: Vec<Part>) -> Part {
    let local = ports.key("key").filter(|&(_, is_local)| is_local);
    effect(move |board| {
        local.iter().for_each(|(slot, _)| slot.unset(board));
        Ok(())
    })
}

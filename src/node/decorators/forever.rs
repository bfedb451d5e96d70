//! The loops that are functions rather than methods.

use super::laps::{Forever, WhileDo};
use super::loops::Loop;
use crate::node::kit::*;

/// Runs `child` again and again, whether it succeeds or fails. Only a stop or an error ends it.
///
/// In every loop, a lap that never suspended is followed on the next frame, so that no loop can
/// hold the thread. Any other lap is followed at once.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(forever(effect("blink", |blinks: &mut u32, _| *blinks += 1)), 0);
/// assert_eq!(*trial.ticks(4).agent(), 4);
/// ```
#[doc(alias = "loop", alias = "Repeater")]
pub fn forever<C: Decorate>(child: C) -> Node<Loop<Forever>, (C,)> {
    Node::new(Loop(Forever), (child,))
}

/// Runs `test` and then `body`, in laps as [`forever`] does. It succeeds when the test fails, and
/// fails when the body does.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let eat = while_do(
///     condition("hungry", |hunger: &u32, _| *hunger > 0),
///     effect("bite", |hunger: &mut u32, _| *hunger -= 1),
/// );
/// let mut trial = Trial::new(eat, 3);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 0));
/// ```
#[doc(alias = "While")]
pub fn while_do<T: Decorate, B: Decorate>(test: T, body: B) -> Node<Loop<WhileDo>, (T, B)> {
    Node::new(Loop(WhileDo), (test, body))
}

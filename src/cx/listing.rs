//! Where a wait stands with its leaf.

use std::task::Waker;

use crate::base::time::Time;
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::engine::context::scope::with_current;
use crate::engine::state::alarms::Alarm;

/// It is one word, since every leaf's future holds one: three bits, and above them a frame or the
/// place of an alarm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Listing(u32);

/// The wait began after the stop was reported, and so is deaf to it.
const IN_CLEANUP: u32 = 0b001;
const KIND: u32 = 0b110;
const PLAIN: u32 = 0b010;
/// It does not end in the frame that the upper bits name.
const HELD: u32 = 0b100;
/// It is polled with another waker than its leaf's, which an alarm wakes.
const ALARMED: u32 = 0b110;
const SHIFT: u32 = 3;

impl Listing {
    /// Not counted among the leaf's pending waits.
    pub(super) const UNLISTED: Self = Self(0);

    #[inline(always)]
    fn held_now(scope: &Scope<'_>) -> u32 {
        scope.frame.bits() << SHIFT | HELD
    }

    fn alarm(self) -> Option<usize> {
        (self.0 & KIND == ALARMED).then_some((self.0 >> SHIFT) as usize)
    }

    #[inline(always)]
    pub(super) fn list(&mut self, scope: &Scope<'_>, is_held: bool, is_in_cleanup: bool) {
        scope.leaf.count_wait(1);
        let kind = if is_held { Self::held_now(scope) } else { PLAIN };
        self.0 = kind | if is_in_cleanup { IN_CLEANUP } else { 0 };
    }

    /// Whether the wait must last until the next frame. A calm leaf has no cleanup and no alarms.
    #[inline(always)]
    pub(super) fn is_held<const IS_CALM: bool>(self, scope: &Scope<'_>) -> bool {
        if IS_CALM {
            return self.0 == Self::held_now(scope);
        }
        match self.alarm() {
            Some(place) => scope.leaf_details(|details| {
                details.alarms.get(place).is_some_and(|it| it.is_held && it.set_in == scope.frame)
            }),
            None => self.0 & !IN_CLEANUP == Self::held_now(scope),
        }
    }

    /// Whether it falls to this wait to report the leaf's stop.
    #[cold]
    pub(super) fn report_stop(&mut self, scope: &Scope<'_>) -> bool {
        let reports = match *self {
            _ if scope.leaf.has(flag::SHIELDED) => false,
            Self::UNLISTED => !scope.leaf.has(flag::REPORTED),
            Self(bits) => bits & IN_CLEANUP == 0,
        };
        if reports {
            scope.leaf.raise(flag::REPORTED);
            if *self != Self::UNLISTED {
                self.unlist::<false>(scope);
            }
        }
        reports
    }

    #[inline(always)]
    pub(super) fn unlist<const IS_CALM: bool>(&mut self, scope: &Scope<'_>) {
        scope.leaf.count_wait(-1);
        if !IS_CALM {
            self.clear_alarm(scope);
        }
        *self = Self::UNLISTED;
    }

    /// A pending wait is dropped. If its leaf goes with it, there is nothing to put right.
    #[inline(never)]
    pub(super) fn abandon(mut self) {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.leaf.is_polling()) {
                self.unlist::<false>(scope);
            }
        });
    }

    #[cold]
    pub(super) fn set_alarm(&mut self, scope: &Scope<'_>, waker: &Waker, at: Time, is_held: bool) {
        self.clear_alarm(scope);
        let alarm = Alarm { at, set_in: scope.frame, is_held, waker: Some(waker.clone()) };
        let place = scope.leaf_details(|details| details.alarms.insert(alarm)) as u32;
        self.0 = place << SHIFT | ALARMED | self.0 & IN_CLEANUP;
    }

    fn clear_alarm(self, scope: &Scope<'_>) {
        if let Some(place) = self.alarm() {
            scope.leaf_details(|details| details.alarms.remove(place));
        }
    }
}

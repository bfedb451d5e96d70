//! Points on the ground, in the page's pixels. The market is at the origin.

use std::f32::consts::TAU;
use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vec2(pub f32, pub f32);

impl Vec2 {
    pub(crate) const ZERO: Self = Self(0.0, 0.0);

    /// A step of `length`, in a direction given as a fraction of a full turn.
    pub(crate) fn polar(turns: f32, length: f32) -> Self {
        let (sin, cos) = (turns * TAU).sin_cos();
        Self(cos, sin) * length
    }

    pub(crate) fn length(self) -> f32 {
        (self.0 * self.0 + self.1 * self.1).sqrt()
    }

    pub(crate) fn distance(self, other: Self) -> f32 {
        (other - self).length()
    }

    /// In the same direction, and no longer than `limit`.
    pub(crate) fn at_most(self, limit: f32) -> Self {
        let length = self.length();
        if length > limit { self * (limit / length) } else { self }
    }
}

impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Vec2 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        Self(self.0 * scale, self.1 * scale)
    }
}

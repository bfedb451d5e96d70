//! The two ways in which a run holds agent and world.

/// An agent and a world, owned or borrowed.
pub(crate) trait Parts<A, W> {
    fn lend(&mut self) -> (&mut A, &mut W);
}

impl<A, W> Parts<A, W> for (A, W) {
    #[inline]
    fn lend(&mut self) -> (&mut A, &mut W) {
        (&mut self.0, &mut self.1)
    }
}

impl<A, W> Parts<A, W> for (&mut A, &mut W) {
    #[inline]
    fn lend(&mut self) -> (&mut A, &mut W) {
        (self.0, self.1)
    }
}

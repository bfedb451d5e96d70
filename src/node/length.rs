//! Lengths of time, for the nodes that wait or set a limit.

use super::kit::*;

/// Where a length of time comes from.
pub(crate) trait Length: Shared {
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt>;

    /// Fixes `deadline` this long from now, unless it is fixed already.
    #[inline]
    fn deadline(
        &self,
        deadline: &mut Deadline,
        node: NodeId,
        scope: &Scope<'_>,
    ) -> Result<Time, Halt> {
        match deadline.get() {
            Some(fixed) => Ok(fixed),
            None => self.get(node, scope).map(|length| deadline.get_or(|| scope.now.after(length))),
        }
    }
}

impl Length for Setting<Nanos> {
    #[inline(always)]
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt> {
        Self::get(self, node, scope)
    }
}

#[derive(Clone)]
pub struct Fixed(pub(crate) Nanos);

fits_any!(Fixed);

impl Length for Fixed {
    #[inline]
    fn get(&self, _: NodeId, _: &Scope<'_>) -> Result<Nanos, Halt> {
        Ok(self.0)
    }
}

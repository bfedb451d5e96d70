//! What nodes keep from one run to the next.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::scope::Scope;
use crate::Halt;
use crate::base::codec::{Codec, Stored};
use crate::model::node_id::NodeId;
use crate::model::tree_error::Cause;

impl Scope<'_> {
    /// Lends `work` the agent's memory of `node`, which begins as the default.
    pub(crate) fn memory<T, R>(
        &self,
        node: NodeId,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R, Halt>
    where
        T: Default + Serialize + DeserializeOwned + Send + 'static,
    {
        let codec = Some(Codec::<T>::SERDE);
        // Out of the tables while `work` runs, since that is user code.
        let stored = self.state().in_tables(|tables| tables.memory.remove(node));
        let mut stored = stored.unwrap_or_else(|| Stored::new(T::default(), codec));
        let result = stored.revive(codec).map(work);
        self.state().tables(|tables| tables.memory.insert(node, stored));
        result.map_err(|cause| {
            self.leaf.require_care();
            self.state_cause(
                node,
                Cause::given(format!("the node's memory does not decode: {cause}")),
            )
        })
    }
}

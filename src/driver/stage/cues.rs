//! What a stage's agents show to clients.

use serde::de::DeserializeOwned;

use super::Stage;
use crate::base::codec;
use crate::{AgentId, Cue, CueKey};

/// # Cues
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// The [cues](crate::Decorate::cue) of this key that an agent shows, parents first. So the last
    /// is the most particular, or that of a parallel's last branch. It is empty if the agent is not there.
    ///
    /// A cue that does not decode, as when a deploy has changed its type, is logged and left out.
    pub fn cues<T: DeserializeOwned>(&self, id: AgentId, key: &CueKey<T>) -> Vec<Cue<T>> {
        let Ok(occupant) = self.get(id) else { return Vec::new() };
        let mut cues = Vec::new();
        occupant.agent.visit_cues(|found| {
            if found.key == key.name() {
                match codec::decode(found.value) {
                    Ok(value) => cues.push(found.run.with_value(value, occupant.agent.clock())),
                    Err(cause) => {
                        tracing::error!(target: "arborway", agent = %id, key = found.key, %cause, "a cue does not decode");
                    }
                }
            }
        });
        cues
    }

    /// The agents whose cues changed in the last tick, or between it and the one before, in order.
    /// Its cost follows their number, and not the stage's size.
    ///
    /// A change is a cue that begins or ends, or whose times move. So it lists an agent that has left
    /// with cues, or has arrived from another zone with some. A restore of the whole stage is no change.
    pub fn cue_changes(&self) -> impl ExactSizeIterator<Item = AgentId> {
        self.cue_changes.iter().copied()
    }
}

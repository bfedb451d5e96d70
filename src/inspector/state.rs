//! What the handlers of requests are given.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::census::CensusState;
use super::link::StageLink;
use super::past::shelf::Shelf;
use super::paused::PausedSearch;
use super::wanted::Wanted;
use super::watch::Watches;

/// What the page's requests and the stage's thread both reach.
pub(super) struct SharedState<A: 'static, W: 'static> {
    pub(super) link: StageLink<A, W>,
    pub(super) show: Box<dyn Fn(&A) -> Value + Send + Sync>,
    pub(super) census_state: Mutex<CensusState>,
    pub(super) paused: Mutex<PausedSearch>,
    pub(super) watches: Mutex<Watches>,
    pub(super) wanted: Mutex<Wanted>,
    pub(super) shelf: Shelf,
    pub(super) has_sweeper: Mutex<bool>,
    /// The address of the inspector on the host that has taken over.
    pub(super) new_host: Mutex<Option<String>>,
}

/// The state of one router. Clones of an inspector can differ in whether they allow controls.
pub(super) struct RouterState<A: 'static, W: 'static> {
    pub(super) shared: Arc<SharedState<A, W>>,
    pub(super) has_controls: bool,
}

impl<A, W> Clone for RouterState<A, W> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), ..*self }
    }
}

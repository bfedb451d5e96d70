//! How many of this process's zones use each store, so that they can share out their polling.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::base::lock;
use crate::migration::Store;

/// By the store's address. Standbys are made one by one, and have nothing else in common.
static USES: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());

/// Counts one zone as waited for or hosted on a store, until it is dropped.
#[derive(Debug)]
pub(super) struct StoreUse(Arc<dyn Store>);

impl StoreUse {
    pub(super) fn new(store: &Arc<dyn Store>) -> Self {
        let this = Self(Arc::clone(store));
        *lock(&USES).entry(this.address()).or_default() += 1;
        this
    }

    pub(super) fn zones(&self) -> u32 {
        lock(&USES)[&self.address()]
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Drop for StoreUse {
    fn drop(&mut self) {
        let mut uses = lock(&USES);
        if let Some(others @ 1..) = uses.remove(&self.address()).map(|zones| zones - 1) {
            uses.insert(self.address(), others);
        }
    }
}

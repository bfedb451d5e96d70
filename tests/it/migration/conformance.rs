//! The suite passes the memory store, and catches stores that bend a rule.

use std::sync::Arc;

use arborway::migration::store::{Command, MemoryStore, Stamp, ZoneState};
use arborway::migration::{Checkpoint, Store, StoreError, Zone, conformance};
use futures::future::BoxFuture;

use super::HOUR;

#[tokio::test(start_paused = true)]
async fn the_memory_store_conforms() {
    let mut store: Arc<dyn Store> = Arc::new(MemoryStore::new());
    conformance::run(&mut store).await.unwrap();
}

type Bend = fn(&mut Command, &ZoneState);

#[derive(Debug)]
struct Bent(MemoryStore, Bend);

impl Store for Bent {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        Box::pin(async move {
            let mut command = command.clone();
            self.1(&mut command, &self.0.apply(zone, &Command::Inspect).await?);
            self.0.apply(zone, &command).await
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        self.0.load(zone)
    }
}

#[tokio::test(start_paused = true)]
async fn bent_rules_are_caught() {
    let ignores_the_owner: Bend = |command, state| {
        if let (Command::Write { owner, .. }, Some(holder)) = (command, &state.holder) {
            *owner = holder.owner;
        }
    };
    let never_expires: Bend = |command, _| {
        if let Command::Renew { ttl, .. } = command {
            *ttl = HOUR;
        }
    };
    let accepts_any_offer: Bend = |command, state| {
        if let Command::Accept { offer, .. } = command {
            *offer = state.stamp;
        }
    };
    let takes_late_offers: Bend = |command, state| {
        if let Command::Offer { stamp, .. } = command {
            *stamp = (*stamp).max(Stamp::new(1, state.stamp.serial + 1));
        }
    };
    for (bend, case) in [
        (ignores_the_owner, "a paused owner"),
        (never_expires, "a paused owner"),
        (accepts_any_offer, "an offer that ends"),
        (takes_late_offers, "a lost reply"),
    ] {
        let mut store: Arc<dyn Store> = Arc::new(Bent(MemoryStore::new(), bend));
        assert_eq!(conformance::run(&mut store).await.unwrap_err().case, case);
    }
}

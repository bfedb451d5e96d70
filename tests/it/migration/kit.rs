//! Shorthands, which the tests on Redis use too.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::{Command, OwnerId, Stamp};
use arborway::migration::{Advert, Checkpoint, Host, Standby, Store, Zone};

pub(super) const GOLDEN: &[u8] = include_bytes!("golden/v1.checkpoint");
pub(super) const HOUR: Duration = Duration::from_secs(3600);

pub(super) fn zone() -> Zone {
    Zone::new("forest").unwrap()
}

pub(super) fn standby(store: Arc<dyn Store>, advert: &str) -> Standby {
    Standby::new(store, zone()).advert(Advert::new(advert).unwrap())
}

/// Takes the zone, with the last checkpoint as the restored game.
pub(super) async fn take(standby: Standby) -> (Host, Option<Checkpoint>) {
    standby.take_over(|last| async { Ok::<_, Infallible>(last) }).await.unwrap()
}

pub(super) fn claim(owner: u128, ttl: Duration) -> Command {
    let advert = Advert::new("ws://a").unwrap();
    Command::Claim { owner: OwnerId::from(owner), advert, ttl }
}

pub(super) fn write(owner: u128, epoch: u64, serial: u64, payload: &[u8]) -> Command {
    let checkpoint = Checkpoint::new(Stamp::new(epoch, serial), serial, payload).unwrap();
    Command::Write { owner: OwnerId::from(owner), checkpoint }
}

/// A small seeded generator: each call gives a number below its argument.
pub(super) fn dice(seed: u64) -> impl FnMut(u64) -> u64 + Send {
    let mut state = seed;
    move |sides| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % sides
    }
}

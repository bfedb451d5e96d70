//! A peer takes saves from other players, and a checksum is no defence against those.

use arborway::migration::{Checkpoint, Save};
use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use super::every_frame::store_with;
use super::keep::{trees, with_parts};
use super::server::*;
use crate::game::*;

#[derive(Clone, Serialize, Deserialize)]
struct Zone {
    components: Vec<String>,
    entities: Bytes,
    children: Vec<(u64, Vec<u64>)>,
    values: Vec<(String, Option<Bytes>)>,
}

#[derive(Clone, Deserialize)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

fn damage(zone: &mut Zone, dice: &mut fastrand::Rng) {
    let ids: Vec<_> = zone.children.iter().flat_map(|(parent, all)| [*parent, all[0]]).collect();
    let mut id = || ids[dice.usize(..ids.len())];
    let (first, second) = (id(), id());
    let (name, byte) = (dice.usize(..zone.components.len()), dice.usize(..zone.entities.0.len()));
    match dice.u8(..6) {
        0 => zone.children.extend([(first, vec![second]), (second, vec![first])]),
        1 => zone.components[name] = zone.components[0].clone(),
        2 => zone.entities.0.truncate(byte),
        3 => zone.entities.0[byte] = dice.u8(..4),
        _ => zone.entities.0[byte] ^= 1 << dice.u8(..8),
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_zone_is_hosted_or_refused() {
    let golden = Checkpoint::from_bytes(include_bytes!("v1.zone").to_vec()).unwrap();
    let golden = Save::<Zone>::from_bytes(golden.payload()).unwrap();
    let (trees, mut hosted, mut refused) = (trees::<World>(), 0, 0);
    let cases = std::env::var("ARBORWAY_CASES").map_or(60, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut save = golden.clone();
        damage(&mut save.world, &mut fastrand::Rng::with_seed(seed));
        let store = store_with(save.to_bytes().unwrap()).await;
        let mut heir = Game::server(with_parts(hosting(&store, &trees)));
        heir.play(3).await;
        hosted += u32::from(heir.status().is_host());
        refused += u32::from(heir.status().error().is_some());
        heir.world().write_message(AppExit::Success);
        heir.play(4).await;
    }
    assert!(
        hosted > 0 && refused > 0 && u64::from(hosted + refused) == cases,
        "{hosted} and {refused}"
    );
}

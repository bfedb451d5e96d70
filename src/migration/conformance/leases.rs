//! The rules, on a store in good health.

use futures::future::{try_join, try_join_all};

use super::Rig;
use super::client::{CaseResult, LONG, TestClient, ensure};
use crate::migration::store::{Command, Saved, Stamp};
use crate::migration::{Checkpoint, Zone};

pub(super) async fn one_holder(rig: &impl Rig) -> CaseResult {
    let first = TestClient::in_new_zone(rig)?;
    let rivals: Vec<_> = (0..8).map(|_| first.rival(rig)).collect();
    for epoch in 1..=3 {
        let states = try_join_all(rivals.iter().map(TestClient::claim)).await?;
        let winners: Vec<_> = (rivals.iter().zip(&states))
            .filter_map(|(rival, state)| state.is_holder(rival.owner).then_some(rival))
            .collect();
        let [winner] = winners[..] else {
            return Err(format!("{} claims won at once", winners.len()).into());
        };
        let state = first.leave().await?;
        ensure(state.is_holder(winner.owner), "a stranger cannot release a lease")?;
        ensure(state.stamp.epoch == epoch, "each new holder gets the next epoch")?;
        ensure(winner.leave().await?.holder.is_none(), "a release frees the zone")?;
    }
    Ok(())
}

pub(super) async fn round_trip(rig: &impl Rig) -> CaseResult {
    let holder = TestClient::in_new_zone(rig)?;
    let reader = holder.rival(rig);
    ensure(reader.load().await?.is_none(), "a new zone has no checkpoint")?;
    holder.claim().await?;
    let every_byte: Vec<u8> = (0..=u8::MAX).cycle().take(2 << 20).collect();
    // Neighbours that a float could not tell apart.
    for (serial, payload) in [(9, &[][..]), (u64::MAX - 1, &every_byte), (u64::MAX, b"\0")] {
        let checkpoint = Checkpoint::new(Stamp::new(1, serial), serial, payload)?;
        let write = Command::Write { owner: holder.owner, checkpoint: checkpoint.clone() };
        let saved = holder.send(write).await?.saved;
        ensure(saved == Some(Saved::new(checkpoint.stamp(), serial)), "the state shows the write")?;
        ensure(reader.load().await? == Some(checkpoint), "what was written is loaded")?;
    }
    holder.leave().await?;
    ensure(reader.load().await?.is_some(), "a checkpoint outlasts its lease")
}

pub(super) async fn zones_apart(rig: &impl Rig) -> CaseResult {
    let stem = TestClient::in_new_zone(rig)?.zone;
    let endings = ["a", "A", "%61", "/a", "/../a", "\\a", ":a", "{a}", "*", "\0", "é", "e\u{301}"];
    let mut probes = Vec::new();
    for (serial, ending) in (1..).zip(endings) {
        let client = TestClient::new(rig, Zone::new(&format!("{}{ending}", stem.as_str()))?);
        ensure(client.claim().await?.is_lease(client.owner, 1), "each name has its own lease")?;
        client.write(1, serial).await?;
        probes.push((serial, client));
    }
    for (serial, client) in probes {
        ensure(client.loads(1, serial).await?, "each name has its own checkpoint")?;
    }
    Ok(())
}

pub(super) async fn hand_over(rig: &impl Rig) -> CaseResult {
    let (holder, heir) = TestClient::pair(rig).await?;
    let third = holder.rival(rig);
    ensure(third.claim().await?.is_standby(heir.owner), "a standby keeps its seat")?;
    ensure(
        heir.accept(1).await?.is_holder(holder.owner),
        "there is no accepting without an offer",
    )?;
    ensure(!third.offer(2).await?.offered, "only the holder can offer")?;

    let state = holder.offer(2).await?;
    ensure(state.offered && state.is_lease(holder.owner, 1), "an offer keeps the lease")?;
    ensure(state.standby.map(|seat| seat.advert) == Some(heir.advert()?), "adverts are kept")?;
    ensure(heir.claim().await?.offered, "the heir sees the offer")?;
    ensure(third.accept(2).await?.is_holder(holder.owner), "only the heir can accept")?;

    let state = heir.accept(2).await?;
    ensure(state.is_lease(heir.owner, 2), "the heir gets the next epoch")?;
    ensure(!state.offered && state.standby.is_none(), "the offer and the seat are spent")?;
    ensure(state.holder.map(|seat| seat.advert) == Some(heir.advert()?), "the advert moves too")?;
    holder.write(1, 3).await?;
    ensure(heir.loads(1, 1).await?, "the old holder cannot write")
}

pub(super) async fn void_offers(rig: &impl Rig) -> CaseResult {
    let (holder, heir) = TestClient::pair(rig).await?;
    let refused =
        async |serial, rule| ensure(heir.accept(serial).await?.is_holder(holder.owner), rule);

    holder.offer(2).await?;
    ensure(holder.withdraw(3).await?.standby.is_none(), "a withdrawal unseats the standby")?;
    heir.claim().await?;
    refused(2, "a withdrawn offer is void").await?;

    holder.offer(4).await?;
    refused(2, "a new offer does not revive an old one").await?;
    ensure(!holder.write(1, 5).await?.offered, "a write ends an offer")?;
    refused(4, "an offer is void after a write").await?;

    holder.offer(6).await?;
    ensure(!heir.leave().await?.offered, "the heir can decline")?;
    ensure(!holder.offer(7).await?.offered, "an offer needs a standby")?;
    ensure(!heir.claim().await?.offered, "a new standby inherits no offer")?;

    holder.offer(8).await?;
    ensure(!holder.leave().await?.offered, "an offer ends with its lease")?;
    ensure(!holder.rival(rig).claim().await?.offered, "a new holder inherits no offer")
}

pub(super) async fn contested_offer(rig: &impl Rig) -> CaseResult {
    for _ in 0..8 {
        let (holder, heir) = TestClient::pair(rig).await?;
        holder.offer(2).await?;
        let (withdrawn, accepted) = try_join(holder.withdraw(3), heir.accept(2)).await?;
        let kept = withdrawn.is_holder(holder.owner);
        ensure(kept != accepted.is_holder(heir.owner), "exactly one of them is told to play")?;
        ensure(holder.renew(1, LONG).await?.is_holder(holder.owner) == kept, "the answer stands")?;
    }
    Ok(())
}

//! The rules, when things go wrong.

use std::cell::Cell;
use std::pin::pin;

use futures::future::{Either, select};
use tokio::sync::Notify;
use tokio::task;

use super::client::{BRIEF, CaseResult, LONG, TestClient, checkpoint, ensure};
use super::{Fault, Rig};
use crate::migration::StoreError;
use crate::migration::store::Stamp;

pub(super) async fn paused_owner(rig: &impl Rig) -> CaseResult {
    let (paused, heir) = TestClient::pair(rig).await?;
    paused.renew(1, BRIEF).await?;
    heir.until(|state| state.holder.is_none()).await?;
    ensure(paused.renew(1, LONG).await?.holder.is_none(), "a lapsed lease cannot be renewed")?;
    paused.write(1, 2).await?;
    ensure(heir.loads(1, 1).await?, "a lapsed lease cannot write")?;

    let state = heir.claim().await?;
    ensure(state.is_lease(heir.owner, 2), "the standby takes a lapsed lease")?;
    ensure(state.standby.is_none(), "nobody has both seats")?;
    paused.write(1, 3).await?;
    paused.write(2, 3).await?;
    ensure(heir.loads(1, 1).await?, "a write needs the holder's owner id")?;
    heir.write(1, 3).await?;
    heir.write(3, 3).await?;
    ensure(heir.loads(1, 1).await?, "a write needs the lease's epoch")?;
    ensure(paused.leave().await?.is_holder(heir.owner), "the deposed cannot release")?;
    heir.write(2, 1).await?;
    ensure(paused.loads(2, 1).await?, "the new holder writes, with serials of its own")?;

    paused.claim_for(BRIEF).await?;
    let state = heir.until(|state| state.standby.is_none()).await?;
    ensure(state.is_holder(heir.owner), "a standby's seat lapses by itself")
}

/// A caller that hears nothing sends the same command again.
pub(super) async fn lost_reply(rig: &impl Rig) -> CaseResult {
    let (holder, heir) = TestClient::pair(rig).await?;
    ensure(holder.claim().await?.is_lease(holder.owner, 1), "a repeated claim keeps its epoch")?;
    holder.write(1, 2).await?;
    let saved = holder.write(1, 2).await?.saved_stamp();
    ensure(saved == Some(Stamp::new(1, 2)), "a repeated write is confirmed")?;
    ensure(heir.loads(1, 2).await?, "a repeated write is intact")?;
    holder.offer(3).await?;
    ensure(holder.offer(3).await?.offered, "a repeated offer stands")?;
    heir.accept(3).await?;
    ensure(heir.accept(3).await?.is_lease(heir.owner, 2), "a repeated acceptance keeps its epoch")?;
    heir.leave().await?;
    holder.claim().await?;
    ensure(heir.leave().await?.is_lease(holder.owner, 3), "a repeated release frees nothing")
}

/// A command that its caller gave up on arrives after the next one.
pub(super) async fn late_command(rig: &impl Rig) -> CaseResult {
    let (holder, heir) = TestClient::pair(rig).await?;
    holder.write(1, 10).await?;
    holder.write(1, 9).await?;
    ensure(heir.loads(1, 10).await?, "a late write does not replace a newer one")?;
    holder.withdraw(12).await?;
    ensure(!holder.offer(11).await?.offered, "an offer cannot arrive after its withdrawal")?;
    holder.offer(13).await?;
    ensure(holder.withdraw(12).await?.offered, "a late withdrawal leaves a newer offer")
}

pub(super) async fn outage(rig: &mut impl Rig, fault: Fault) -> CaseResult {
    let (holder, heir) = TestClient::pair(rig).await?;
    // The imitation is that the second write never arrives.
    if rig.inject(fault).await? {
        let result = during_outage(&holder, fault).await;
        rig.heal(fault).await?;
        result?;
    }
    let state = holder.until(|_| true).await?;
    ensure(state.is_lease(holder.owner, 1), "the lease outlasts the fault")?;
    ensure(heir.loads(1, 1).await?, "the last good checkpoint opens")?;
    holder.write(1, 3).await?;
    ensure(heir.loads(1, 3).await?, "the same clients work again")
}

async fn during_outage(holder: &TestClient, fault: Fault) -> CaseResult {
    let Err(error) = holder.write(1, 2).await else {
        return Err("a write was answered during the fault".into());
    };
    match (fault, error.downcast_ref()) {
        (Fault::Full, Some(StoreError::Full { .. })) => {
            ensure(holder.loads(1, 1).await?, "a full store still opens its checkpoint")
        }
        (Fault::Away, Some(StoreError::Unavailable { .. })) => {
            ensure(holder.load().await.is_err(), "an absent store is not taken for an empty one")
        }
        _ => Err(format!("the error does not name the fault: {error}").into()),
    }
}

pub(super) async fn kill(rig: &mut impl Rig) -> CaseResult {
    for delay in [0, 1, 4, 16, 64] {
        let (holder, heir) = TestClient::pair(rig).await?;
        let (confirmed, under_way) = (Cell::new(1), Notify::new());
        let writes = async {
            while holder.write(1, confirmed.get() + 1).await.is_ok() {
                confirmed.set(confirmed.get() + 1);
                under_way.notify_one();
                task::yield_now().await;
            }
            under_way.notify_one();
        };
        let strike = async {
            under_way.notified().await;
            for _ in 0..delay {
                task::yield_now().await;
            }
            rig.inject(Fault::Kill).await
        };
        // The imitation is that the write in progress is dropped.
        let injected = match select(Box::pin(writes), pin!(strike)).await {
            Either::Left(((), strike)) => strike.await?,
            Either::Right((injected, _writes)) => injected?,
        };
        if injected {
            rig.heal(Fault::Kill).await?;
        }
        ensure(confirmed.get() > 1, "writes succeed before the kill")?;

        heir.until(|_| true).await?;
        holder.leave().await?;
        let state = heir.claim().await?;
        ensure(state.is_lease(heir.owner, 2), "the zone can be taken after the kill")?;
        let last = heir.load().await?.ok_or("the checkpoint is gone")?;
        ensure(last.stamp().serial >= confirmed.get(), "no confirmed write is lost")?;
        ensure(last == checkpoint(1, last.stamp().serial)?, "the checkpoint is whole")?;
        ensure(state.saved_stamp() == Some(last.stamp()), "state and checkpoint change together")?;
    }
    Ok(())
}

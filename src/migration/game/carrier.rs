//! Carrying a zone's letters through the store.
//!
//! It may lose or repeat any of them, as a game's own link may.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use tokio::time;

use super::inbox::{Inbox, Letters};
use crate::base::lock;
use crate::base::random::{fresh, unit};
use crate::migration::host::{OutageLog, Tasks, ZoneLink};
use crate::migration::store::Saved;
use crate::migration::{StoreError, Zone};
use crate::snapshot::record::Blob;

/// How often a letter tries for an inbox that others keep changing first.
const TRIES: u32 = 8;
/// An inbox with more than this takes no further sender until it has been read.
const MAX_INBOX: usize = 64 << 20;
/// Its reader spares the write of emptying an inbox that has no more than these.
const SMALL_INBOX: usize = 64 << 10;
const FEW_SENDERS: usize = 8;

pub(super) struct Carrier {
    tasks: Tasks,
    queues: Arc<Queues>,
}

struct Queues {
    link: ZoneLink,
    /// For each zone that a task is posting to, the letter that is next, if any.
    outgoing: Mutex<BTreeMap<Zone, Option<Vec<u8>>>>,
    /// By sender.
    incoming: Mutex<BTreeMap<Zone, Vec<u8>>>,
    outage: Mutex<OutageLog>,
}

impl Carrier {
    /// It works until the lease ends.
    pub(super) fn start(tasks: Tasks) -> Self {
        let (outgoing, incoming, outage) = Default::default();
        let queues = Arc::new(Queues { link: tasks.link().clone(), outgoing, incoming, outage });
        tasks.spawn(Arc::clone(&queues).collect());
        Self { tasks, queues }
    }

    /// It takes the place of any letter to that zone that is still waiting.
    pub(super) fn post(&self, to: Zone, letter: Vec<u8>) {
        if lock(&self.queues.outgoing).insert(to.clone(), Some(letter)).is_none() {
            self.tasks.spawn(Arc::clone(&self.queues).post_all(to));
        }
    }

    pub(super) fn take_incoming(&self) -> impl Iterator<Item = Vec<u8>> + use<> {
        mem::take(&mut *lock(&self.queues.incoming)).into_values()
    }
}

impl Queues {
    async fn post_all(self: Arc<Self>, to: Zone) {
        let mut inbox = Inbox::of(&to, &self.link);
        while let Some(letter) = self.next_for(&to) {
            match self.post(&mut inbox, letter).await {
                Ok(()) => lock(&self.outage).end(),
                Err(error) => lock(&self.outage).note(&to, "post a letter to the zone", &error),
            }
        }
    }

    fn next_for(&self, to: &Zone) -> Option<Vec<u8>> {
        let mut outgoing = lock(&self.outgoing);
        let next = outgoing.get_mut(to)?.take();
        if next.is_none() {
            outgoing.remove(to);
        }
        next
    }

    async fn post(&self, inbox: &mut Inbox, letter: Vec<u8>) -> Result<(), StoreError> {
        let entry = (fresh(), Blob(letter));
        for tried in 0..TRIES {
            let mut letters = match inbox.read().await {
                // Whatever it had is sent again.
                Err(StoreError::Unreadable { .. }) => Letters::default(),
                read => read?.1,
            };
            letters.by_sender.remove(&self.link.zone);
            if letters.bytes() > MAX_INBOX {
                break;
            }
            letters.by_sender.insert(self.link.zone.clone(), entry.clone());
            if inbox.replace(letters).await? {
                break;
            }
            time::sleep((self.link.timing.poll * tried).mul_f64(unit(fresh()))).await;
        }
        Ok(())
    }

    async fn collect(self: Arc<Self>) {
        let (link, mut outage) = (&self.link, OutageLog::default());
        let mut reader =
            Reader { inbox: Inbox::of(&link.zone, link), version: None, seen: BTreeMap::new() };
        loop {
            match reader.look(&self.incoming).await {
                Ok(()) => outage.end(),
                Err(error) => outage.note(&link.zone, "read the zone's letters", &error),
            }
            time::sleep(link.interval().max(link.timing.renewal_period())).await;
        }
    }
}

struct Reader {
    inbox: Inbox,
    version: Option<Saved>,
    /// The numbers of the letters that it had then.
    seen: BTreeMap<Zone, u64>,
}

impl Reader {
    async fn look(&mut self, incoming: &Mutex<BTreeMap<Zone, Vec<u8>>>) -> Result<(), StoreError> {
        if self.inbox.version().await? == self.version {
            return Ok(());
        }
        let (version, letters) = self.inbox.read().await?;
        let is_large = letters.bytes() > SMALL_INBOX || letters.by_sender.len() > FEW_SENDERS;
        let seen = mem::take(&mut self.seen);
        for (from, (number, Blob(letter))) in letters.by_sender {
            if seen.get(&from) != Some(&number) {
                lock(incoming).insert(from.clone(), letter);
            }
            self.seen.insert(from, number);
        }
        self.version = version;
        if is_large {
            self.inbox.replace(Letters::default()).await?;
        }
        Ok(())
    }
}

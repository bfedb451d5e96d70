//! Observing and counting all shards as one.

use std::mem;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;

use super::ShardedStage;
use super::relay::{Relay, Tap};
use crate::base::lock;
use crate::driver::stage::recording::set_recorder;
use crate::driver::stage::{Census, Figures};
use crate::engine::observe::observers::{Observer, ObserverId};
use crate::recording::recorder::Recorder;
use crate::{AgentId, Cue, CueKey, Event};

/// # Observing
impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// Adds an observer of every shard. It is told of a tick's events at the merge, shard by shard,
    /// on the thread that called the tick.
    pub fn add_observer(&mut self, observer: Observer) -> ObserverId {
        let taps = self.shards.iter_mut().map(|shard| {
            let events = Arc::<Mutex<Vec<Event>>>::default();
            let kept = Arc::clone(&events);
            let stand_in = observer.stand_in(move |event| lock(&kept).push(event.clone()));
            Tap { id: shard.add_observer(stand_in), events }
        });
        let taps: Vec<_> = taps.collect();
        let id = taps[0].id;
        self.relays.push(Relay { observer, taps });
        id
    }

    /// Drops an observer of every shard, and says whether it was there.
    pub fn remove_observer(&mut self, id: ObserverId) -> bool {
        let Some(at) = self.relays.iter().position(|relay| relay.taps[0].id == id) else {
            return false;
        };
        for (shard, tap) in self.shards.iter_mut().zip(self.relays.remove(at).taps) {
            shard.remove_observer(tap.id);
        }
        true
    }

    /// As [`Stage::set_recorder`](crate::Stage::set_recorder), for all shards.
    pub fn set_recorder(&mut self, recorder: impl Into<Option<Recorder>>) {
        set_recorder(&mut self.shards, recorder.into());
    }

    /// The recorder that it was [given](Self::set_recorder).
    pub fn recorder(&self) -> Option<&Recorder> {
        self.first().recorder()
    }

    /// As [`Stage::set_labels`](crate::Stage::set_labels), for all shards.
    pub fn set_labels(&mut self, label: impl Fn(&A) -> String + Send + Sync + 'static) {
        let shared = Arc::new(label);
        for shard in &mut self.shards {
            let label = Arc::clone(&shared);
            shard.set_labels(move |agent| label(agent));
        }
    }

    /// As [`Stage::cues`](crate::Stage::cues).
    pub fn cues<T: DeserializeOwned>(&self, id: AgentId, key: &CueKey<T>) -> Vec<Cue<T>> {
        self.shard_of(id).cues(id, key)
    }

    /// As [`Stage::cue_changes`](crate::Stage::cue_changes).
    pub fn cue_changes(&self) -> impl Iterator<Item = AgentId> {
        self.shards.iter().flat_map(|shard| shard.cue_changes())
    }

    /// The counters of all shards together. Its times are those of whole ticks, by the wall clock.
    #[doc(alias = "metrics", alias = "stats")]
    pub fn figures(&self) -> Figures {
        self.shards.iter().fold(self.figures, |sum, shard| sum.with_agents_of(shard.figures()))
    }

    /// Carries a census on over at most `limit` more agents, shard by shard. It runs no leaf.
    pub fn advance_census(&self, census: &mut Census, limit: usize) {
        census.advance(&self.shards, limit);
    }

    pub(super) fn relay_events(&mut self) {
        let mut breaks = Vec::new();
        for Relay { observer, taps } in &mut self.relays {
            for tap in taps {
                let mut events = mem::take(&mut *lock(&tap.events));
                let pausing = events.drain(..).filter(|event| observer.tell(event));
                breaks.extend(pausing.map(|event| event.agent));
                *lock(&tap.events) = events;
            }
        }
        for id in breaks {
            let _ = self.shard_of_mut(id).pause(id);
        }
    }
}

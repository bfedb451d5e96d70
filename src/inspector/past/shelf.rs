//! Keeps the last stories that were read, since a long one is slow to decode.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::reading::Reading;
use crate::AgentId;
use crate::history::{History, HistoryError, Recorder};
use crate::inspector::error::RequestError;

const MAX_STORIES: usize = 4;
/// A story of fewer entries is decoded for every request.
const SHORT: usize = 500;
/// A longer one is kept for this long for each entry, up to a limit.
const REST: Duration = Duration::from_micros(50);
const LONGEST_REST: Duration = Duration::from_secs(5);

pub(in crate::inspector) enum Source {
    Live(Recorder),
    File(History),
}

/// The last one used comes first, with when it was decoded.
#[derive(Clone, Default)]
pub(in crate::inspector) struct Shelf(Arc<Mutex<Vec<(Reading, Instant)>>>);

impl Shelf {
    /// Gives `work` the story, on a thread that may block, one request at a time.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        source: Source,
        id: AgentId,
        must_be_fresh: bool,
        work: impl FnOnce(&mut Reading) -> T + Send + 'static,
    ) -> Result<T, RequestError> {
        let mut readings = Arc::clone(&self.0).lock_owned().await;
        let read = spawn_blocking(move || -> Result<T, HistoryError> {
            let known = readings.iter().position(|(it, _)| it.story.agent == id);
            let mut kept = match (known.map(|place| readings.remove(place)), source) {
                (Some(kept), Source::File(_)) => kept,
                (Some(kept), _) if !must_be_fresh && kept.1.elapsed() < rest(&kept.0) => kept,
                (_, Source::File(history)) => (Reading::new(history.story(id)?), Instant::now()),
                (_, Source::Live(recorder)) => (Reading::new(recorder.story(id)?), Instant::now()),
            };
            let done = work(&mut kept.0);
            readings.truncate(MAX_STORIES - 1);
            readings.insert(0, kept);
            Ok(done)
        });
        Ok(read.await.map_err(|_| RequestError::Panicked)??)
    }

    pub(in crate::inspector) async fn clear(&self) {
        self.0.lock().await.clear();
    }
}

fn rest(reading: &Reading) -> Duration {
    match reading.story.entries.len() {
        ..SHORT => Duration::ZERO,
        entries => (REST * entries as u32).min(LONGEST_REST),
    }
}

//! What the views have in common.

use std::time::Duration;

use serde::Serialize;

use super::any_stage::AnyStage;

/// The figures at the top of the page.
#[derive(Serialize)]
pub(super) struct StageStatus {
    frame: u64,
    agents: usize,
    polls: u64,
    tick_time: Seconds,
    preemptions: u64,
    expired_graces: u64,
    panics: u64,
    is_suspended: bool,
}

impl StageStatus {
    pub(super) fn of<A: 'static, W: 'static>(stage: &dyn AnyStage<A, W>) -> Self {
        let figures = stage.figures();
        Self {
            frame: stage.frames(),
            agents: figures.agents,
            polls: figures.polls,
            tick_time: figures.tick_time.into(),
            preemptions: figures.preemptions,
            expired_graces: figures.expired_graces,
            panics: figures.panics,
            is_suspended: stage.stages().iter().all(|stage| stage.is_suspended),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Seconds(f64);

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Self(duration.as_secs_f64())
    }
}

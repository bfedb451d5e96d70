//! The work that a runner must have done, and the check that it did.

use super::camp;
use super::features::Feature;
use super::spec::{
    AGENTS, ALARMS_PER_FRAME, Agent, CLEANUP_WALK, REST_AFTER_WALK, SPIKE_FRAME, Sums, WALK_LIMIT,
    Workload,
};

/// Checks a crowd's sums after `frames` frames, of which an agent may have lost `lag`.
///
/// # Errors
///
/// The sums that were due, if these are too far from them.
pub fn check(
    workload: Workload,
    agents: u32,
    frames: u32,
    lag: u32,
    sums: Sums,
) -> Result<(), Sums> {
    let after = |frames| match workload {
        Workload::Camp => Some(camp::Machines::sums_after(agents, frames)),
        _ => calculate(workload, agents, frames),
    };
    let Some((least, most)) = after(frames.saturating_sub(lag)).zip(after(frames)) else {
        // `town` has no model, and checks itself.
        return Ok(());
    };
    let slack = slack(workload, agents);
    let fits = |sum: u64, least: u64, most: u64| {
        (least as f64 * (1.0 - slack)..=most as f64 * (1.0 + slack)).contains(&(sum as f64))
    };
    if fits(sums.x, least.x, most.x) && fits(sums.acts, least.acts, most.acts) {
        Ok(())
    } else {
        Err(most)
    }
}

/// The share by which a sum may miss. Where agents stray from the model by chance, that evens out
/// over a crowd, so a smaller one gets more.
fn slack(workload: Workload, agents: u32) -> f64 {
    match workload {
        // In `camp` a tree may glance a few frames later than the state machine, and one more step
        // changes every later walk.
        Workload::Camp | Workload::Loop(Feature::Jitter) => {
            (0.5 / f64::from(agents).sqrt()).max(0.01)
        }
        _ => 0.0,
    }
}

/// The sums over `agents` agents after `frames` frames, if there is a formula for them.
///
/// This is arithmetic rather than simulation, so that it cannot share a bug with a runner.
fn calculate(workload: Workload, agents: u32, frames: u32) -> Option<Sums> {
    let at_end = |mut agent: Agent| {
        (agent.x, agent.acts) = match workload {
            Workload::Camp | Workload::Town => return None,
            Workload::Loop(_) => {
                let (walk, lap) = (agent.patrol_walk(), agent.patrol_walk() + agent.patrol_wait());
                (frames / lap * walk + (frames % lap).min(walk), 0)
            }
            Workload::LongWaits => (0, frames.saturating_sub(1) / agent.long_wait()),
            Workload::OneBusyLeaf | Workload::GuardedBusyLeaf => (frames, 0),
            Workload::AllTimersDue => (0, frames.saturating_sub(1) / SPIKE_FRAME),
            Workload::StopAll => (frames.min(SPIKE_FRAME), 0),
            Workload::StopAllWithCleanup => (frames.min(SPIKE_FRAME + CLEANUP_WALK), 0),
            Workload::StopAndRestart => {
                let unlimited = agent.stamina().min(agent.patience());
                let laps = frames.saturating_sub(1) / unlimited.min(WALK_LIMIT);
                // A timeout polls its child before it stops it, which is one step more.
                (frames + laps * u32::from(unlimited > WALK_LIMIT), laps + 1)
            }
            Workload::ChooseEveryFrame => (frames, frames),
            Workload::WakeOnKey => {
                let raised = frames * ALARMS_PER_FRAME.min(agents);
                (0, raised / agents + u32::from(agent.id < raised % agents))
            }
            Workload::WaitAndWalk => {
                let (wait, walk) = (agent.short_wait(), agent.short_walk());
                let lap = wait + walk + REST_AFTER_WALK;
                let (laps, rest) = (frames / lap, frames % lap);
                (
                    laps * walk + rest.saturating_sub(wait).min(walk),
                    laps + u32::from(rest > wait + walk),
                )
            }
        };
        Some(agent)
    };
    (0..agents).map(Agent::new).map(at_end).sum()
}

/// Checks the formulas against the reference sums for a full run.
///
/// # Panics
///
/// If they differ: a workload has changed, and older figures no longer compare with new ones.
pub fn check_formulas() {
    for (workload, x, acts) in [
        (Workload::LongWaits, 0, 129_040),
        (Workload::OneBusyLeaf, 66_000_000, 0),
        (Workload::ChooseEveryFrame, 66_000_000, 66_000_000),
        (Workload::WaitAndWalk, 11_943_212, 379_756),
        (Workload::WakeOnKey, 0, 198_000),
    ] {
        assert_eq!(
            calculate(workload, AGENTS, workload.warm_up_frames() + workload.timed_frames()),
            Some(Sums { x, acts }),
            "the model of `{}` misses its reference sums",
            workload.name(),
        );
    }
}

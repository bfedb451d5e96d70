//! Every kind of node, stopped in every way, on every frame of a run, on both drivers.
//!
//! The harness checks each time that no leaf is left alive, that every start event has one end, and
//! that the drivers agree.

mod subjects;

use std::collections::BTreeMap;

use arborway::prelude::*;
use arborway::{Ending, Event, EventKind};

use self::subjects::{ALARM, CLEANUP, MASKED, Subject};
use crate::support::*;

/// By this frame, each subject has ended or is repeating itself.
const LAST: u64 = 9;
/// More frames than any subject needs to wind down.
const AMPLE: u32 = 8;
/// When a subject that was pre-empted is run again.
const AGAIN: u64 = 20;

/// One subject, and the frame to stop it on.
struct Case<'a> {
    subject: &'a Subject,
    frame: u64,
    /// The subject's run when nothing stops it.
    usual: &'a Record,
}

fn scripted(root: Branch) -> Scenario {
    with_cues_from(0, Scenario::new(root).grace(AMPLE))
}

fn with_cues_from(start: u64, scenario: Scenario) -> Scenario {
    scenario.at(start + ALARM.start, Cue::Set(A, true)).at(start + ALARM.end, Cue::Set(A, false))
}

fn each_case(check: impl Fn(&Case<'_>)) {
    /// Says which case a failed assertion belongs to.
    struct Label<'a>(&'a Case<'a>);

    impl Drop for Label<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("in {}, stopped on frame {}", self.0.subject.name, self.0.frame);
            }
        }
    }

    let pool = Pool::new(1);
    for subject in subjects::all(&pool) {
        let usual = scripted(subject.node.clone()).frames(LAST + 1).play_on(Driver::Stage);
        for frame in 0..=usual.end.map_or(LAST, |(frame, _)| frame) {
            let case = Case { subject: &subject, frame, usual: &usual };
            let _label = Label(&case);
            check(&case);
            assert_eq!(pool.taken(), 0);
        }
    }
}

fn is_masked(event: &Event) -> bool {
    let mut above = std::iter::successors(Some(event.node.clone()), |node| node.parent());
    above.any(|node| [MASKED, "cleanup"].contains(&node.name()))
}

fn lines(record: &Record, frames: std::ops::Range<u64>) -> Vec<(u64, &str)> {
    let within = record.lines.iter().filter(|(frame, _)| frames.contains(frame));
    within.map(|(frame, text)| (frame - frames.start, text.as_str())).collect()
}

impl Case<'_> {
    fn node(&self) -> Branch {
        self.subject.node.clone().id("subject")
    }

    fn alone(&self) -> Scenario {
        scripted(self.node())
    }

    /// What holds however the subject is stopped.
    fn check_leaves(&self, record: &Record) {
        assert_eq!(lines(record, 0..self.frame), lines(self.usual, 0..self.frame));
        let mut last_words = BTreeMap::new();
        for (word, leaf) in record.lines.iter().filter_map(|(_, text)| text.split_once(' ')) {
            let follows = matches!(
                (last_words.insert(leaf, word), word),
                (None | Some("done" | "clean" | "drop"), "start")
                    | (Some("start"), "done" | "stop" | "drop")
                    | (Some("stop"), "clean" | "drop")
            );
            assert!(follows, "`{word} {leaf}` is out of place in {}", record.story());
        }
    }

    /// From `events[0]` on, the subject is stopping.
    fn check_wind_down(&self, record: &Record, events: &[Event], is_in_time: bool) {
        let started: Vec<_> =
            events.iter().filter(|event| event.kind == EventKind::Started).collect();
        for (index, event) in started.iter().enumerate() {
            assert!(is_masked(event), "{} started after the stop", event.node);
            assert!(
                started[..index].iter().all(|other| other.node != event.node),
                "{} ran twice",
                event.node
            );
        }
        for event in events.iter().filter(|event| !event.node.is_leaf() && !is_masked(event)) {
            assert!(
                !matches!(event.kind, EventKind::Ended(outcome) if outcome != STOPPED),
                "{event:?}"
            );
        }
        if !is_in_time || self.subject.may_expire {
            return;
        }
        assert_eq!(record.expiries(), []);
        for (frame, leaf) in record
            .lines
            .iter()
            .filter_map(|(frame, text)| Some((frame, text.strip_prefix("stop ")?)))
        {
            assert!(
                record.frames_of(&format!("clean {leaf}")).contains(&(frame + u64::from(CLEANUP)))
            );
        }
        let has_ended = |kind| {
            events
                .iter()
                .any(|event| event.node.name() == kind && matches!(event.kind, EventKind::Ended(_)))
        };
        assert_eq!(has_ended("on_stop"), has_ended("cleanup"), "a cleanup was lost");
        assert_eq!(
            has_ended("finally"),
            has_ended(MASKED) && self.subject.name.contains("finally")
        );
    }

    /// Plays a request from outside, after which the subject has `frames` at most.
    fn check_request(&self, scenario: Scenario, frames: u32) -> Record {
        let record = scenario.stop_at(self.frame).play();
        let (end, outcome) = record.end.expect("the stop was lost");
        assert!(end <= self.frame + frames as u64 && outcome == STOPPED && record.error.is_none());
        self.check_leaves(&record);
        let from = record.events.partition_point(|event| event.frame < self.frame);
        self.check_wind_down(&record, &record.events[from..], frames == AMPLE);
        record
    }

    /// Nothing but destructors runs from `frame` on.
    fn check_only_drops(record: &Record, frame: u64) {
        let late = lines(record, frame..u64::MAX);
        assert!(
            late.iter().all(|(after, text)| *after == 0 && text.starts_with("drop ")),
            "{late:?}"
        );
        assert!(
            record
                .events
                .iter()
                .all(|event| event.frame < frame || event.kind != EventKind::Started)
        );
    }

    /// Plays a pre-emption by `asker`, which has the subject beneath it. The next node must wait.
    fn check_preemption(&self, asker: Branch) {
        let tree = sequence(vec![asker.named("asker").force_success().boxed(), said("next")]);
        let record = scripted(tree.boxed()).at(self.frame, Cue::Set(B, true)).play();
        let (end, outcome) = record.end.expect("the stop was lost");
        self.check_leaves(&record);
        let is_request = |event: &Event| {
            let by = |reason: &arborway::StopReason| {
                reason.by.as_ref().is_some_and(|by| by.name() == "asker")
            };
            matches!(&event.kind, EventKind::StopRequested(reason) if by(reason))
        };
        let Some(from) = record.events.iter().position(is_request) else {
            // It had not begun, or ended by itself on this very frame.
            return assert_eq!(end, self.frame);
        };
        let is_over = |event: &Event| event.node.name() == "asker";
        let until = from + record.events[from..].iter().position(is_over).unwrap();
        assert_eq!((record.events[from].frame, outcome), (self.frame, Ok(())));
        assert_eq!(record.lines.last(), Some(&(end, "next".into())));
        self.check_wind_down(&record, &record.events[from..until], true);
    }
}

#[test]
fn every_node_has_the_same_trace_on_both_drivers() {
    for subject in subjects::all(&Pool::new(1)) {
        let record = scripted(subject.node).at(4, Cue::Send(1)).play();
        assert!(!record.events.is_empty(), "{}", subject.name);
    }
}

#[test]
fn request() {
    each_case(|case| {
        let record = case.check_request(case.alone(), AMPLE);
        if !case.subject.may_expire {
            record.by(Ending::Stopped);
        }
        let is_late = |(after, text): &(u64, &str)| *after > 0 && text.starts_with("stop ");
        let late = lines(&record, case.frame..u64::MAX).iter().any(is_late);
        assert!(!late || case.subject.name.contains("MASKED"), "{}", record.story());
    });
}

#[test]
fn force() {
    each_case(|case| {
        let record = case.alone().at(case.frame, Cue::ForceStop).play();
        record.ends(case.frame, STOPPED).by(Ending::Forced);
        case.check_leaves(&record);
        Case::check_only_drops(&record, case.frame);
    });
}

#[test]
fn request_twice_and_then_force() {
    each_case(|case| {
        let next = case.frame + 1;
        let record = case.check_request(case.alone().stop_at(next).at(next, Cue::ForceStop), 1);
        Case::check_only_drops(&record, next);
    });
}

#[test]
fn request_with_no_grace() {
    each_case(|case| {
        // The driver's grace period holds for the subject's own requests too, unless it has one.
        let node = case.node().grace(FRAME * AMPLE).boxed();
        let record = case.check_request(scripted(node).grace(0), 0);
        Case::check_only_drops(&record, case.frame);
    });
}

#[test]
fn request_with_too_little_grace() {
    each_case(|case| {
        let node = case.node().grace(FRAME * AMPLE).boxed();
        let record = case.check_request(scripted(node).grace(1), 1);
        if record.ending == Some(Ending::GraceExpired) {
            assert_eq!(record.expiries().last(), Some(&(case.frame + 1, "grace")));
        }
    });
}

#[test]
fn dropping_the_driver() {
    each_case(|case| {
        for driver in Driver::BOTH {
            let record = case.alone().at(case.frame, Cue::DropDriver).play_on(driver);
            // The drops are dated by the driver's last poll.
            let before = lines(case.usual, 0..case.frame);
            let all = lines(&record, 0..u64::MAX);
            assert_eq!(all[..before.len()], before);
            assert!(all[before.len()..].iter().all(|(_, text)| text.starts_with("drop ")));
        }
    });
}

#[test]
fn preemption_by_a_timeout() {
    each_case(|case| case.check_preemption(case.node().timeout(FRAME * case.frame as u32).boxed()));
}

#[test]
fn preemption_by_a_race() {
    each_case(|case| {
        let winner = wait(FRAME * case.frame as u32).boxed();
        case.check_preemption(race(vec![winner, case.node()]).boxed());
    });
}

#[test]
fn preemption_by_a_guard() {
    each_case(|case| case.check_preemption(guard(B.is(false), case.node()).boxed()));
}

#[test]
fn a_run_after_a_preemption_is_like_the_first() {
    each_case(|case| {
        if case.subject.remembers {
            return;
        }
        for within in [0, 1, AMPLE] {
            let guarded = guard(B.is(false), case.node()).stop_within(FRAME * within).boxed();
            let tree = forever(sequence(vec![wait_until(B.is(false)).boxed(), guarded]).boxed());
            let scenario = scripted(tree.boxed()).at(case.frame, Cue::Set(B, true));
            let frames = case.usual.end.map_or(LAST + 1, |(frame, _)| frame);
            let again = with_cues_from(AGAIN, scenario.at(AGAIN, Cue::Set(B, false)));
            let record = again.frames(AGAIN + frames).play_on(Driver::Stage);
            assert_eq!(lines(&record, AGAIN..AGAIN + frames), lines(case.usual, 0..frames));
        }
    });
}

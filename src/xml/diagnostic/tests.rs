use std::ops::Range;

use super::*;
use crate::xml::source::SourceId;

fn report_on(text: &str) -> (Report, SourceId) {
    let mut report = Report::default();
    let source = report.add_source("guard.xml".into(), text.into());
    (report, source)
}

fn shown(text: &str, fault: Range<usize>) -> String {
    let (mut report, source) = report_on(text);
    let name = &text[fault.clone()];
    report
        .error(source.span(fault), ErrorKind::UnknownTree(name.to_owned()))
        .suggest(name, ["Flee", "Patrol"]);
    report.finish().unwrap_err().to_string()
}

#[test]
fn an_error_shows_its_line_and_the_near_name() {
    let expected = [
        "error: there is no tree `Patrl`",
        " --> guard.xml:2:9",
        "  |",
        "2 |  <é ID=\"Patrl\"/>",
        "  |         ^^^^^",
        "  = did you mean `Patrol`?",
    ];
    assert_eq!(shown("<a>\n\t<é ID=\"Patrl\"/>\n</a>", 13..18), expected.join("\n"));
}

#[test]
fn a_long_line_is_windowed() {
    let text = format!("{0}Here{0}", "x".repeat(10_000));
    let message = shown(&text, 10_000..10_004);
    let lines: Vec<_> = message.lines().collect();
    assert_eq!(lines[1], " --> guard.xml:1:10001");
    assert_eq!(lines[3], format!("1 | …{}Here{}…", "x".repeat(60), "x".repeat(56)));
    assert_eq!(lines[4], format!("  | {}^^^^", " ".repeat(61)));
    assert!(shown(&text, 0..text.len()).len() < 1000);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let text = "\u{1b}[2J\u{7}\u{9b}\u{202e}";
    assert!(!shown(text, 0..text.len()).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']));
}

#[test]
fn errors_are_sorted_and_kept_once() {
    let (mut report, first) = report_on("ab\ncd");
    let second = report.add_source("other.xml".into(), "ef".into());
    for span in [second.span(1..2), first.span(4..5), first.span(0..1), first.span(4..5)] {
        report.error(span, ErrorKind::NoTree);
    }
    let error = report.finish().unwrap_err();
    let places: Vec<_> =
        error.errors().iter().map(|it| it.location().unwrap().to_string()).collect();
    assert_eq!(places, ["guard.xml:1:1", "guard.xml:2:2", "other.xml:1:2"]);
}

#[test]
fn errors_are_capped() {
    for (count, truncated) in [(100, false), (101, true)] {
        let (mut report, source) = report_on(&"x".repeat(count));
        for at in 0..count {
            report.error(source.span(at..at), ErrorKind::NoTree);
        }
        let error = report.finish().unwrap_err();
        assert_eq!((error.errors().len(), error.is_truncated()), (100, truncated));
    }
}

#[test]
fn warnings_do_not_fail_a_load() {
    let (mut report, source) = report_on("x");
    report.warn(source.span(0..1), ErrorKind::MissingFormat(3));
    assert!(report.finish().unwrap()[0].to_string().starts_with("warning: "));
}

#[test]
fn only_near_names_are_suggested() {
    let known = ["Sequence", "Fallback", "Sleep"];
    assert_eq!(nearest("Seqeunce", known), Some("Sequence"));
    assert_eq!(nearest("FALLBACK", known), Some("Fallback"));
    assert_eq!(nearest("Sprint", known), None);
}

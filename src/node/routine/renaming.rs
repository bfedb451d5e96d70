//! Replacing the agents' ids in a journal that has come from another stage.

use super::line::{Answer, Branching, Immediate, Line, OwnAnswer, take};
use super::site::hash_argument;
use crate::base::codec::ids::{is_renaming, rename_hashed, rename_in};
use crate::snapshot::record::append;

pub(super) fn renamed_answer(answer: Answer<'_>) -> OwnAnswer {
    answer.bytes().map(|value| rename_in(value.to_vec()))
}

pub(super) fn renamed_lines(mut lines: &[u8]) -> Vec<u8> {
    let mut renamed = Vec::with_capacity(lines.len());
    if is_renaming() {
        while rename_next(&mut lines, &mut renamed).is_some() {}
    }
    // What does not read is for the replay to refuse.
    renamed.extend_from_slice(lines);
    renamed
}

/// Moves a line over, or else a round of several branches.
fn rename_next(lines: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut rest = *lines;
    match take(&mut rest)? {
        Line::Branches(count) => {
            let branchings: Vec<Branching> =
                (0..count).map(|_| take(&mut rest)).collect::<Option<_>>()?;
            let (mut head, mut steps) = (Vec::new(), Vec::new());
            append(&Line::Branches(count), &mut head);
            for mut branching in branchings {
                let line = take(&mut rest)?;
                if matches!(line, Line::Step(title, _) if title.is_about_an_agent()) {
                    // The code had the id from an earlier step, so it has been met.
                    branching.argument = rename_hashed(branching.argument, hash_argument);
                }
                append(&branching, &mut head);
                append_renamed(line, &mut steps);
            }
            out.extend(head.into_iter().chain(steps));
        }
        line => append_renamed(line, out),
    }
    *lines = rest;
    Some(())
}

fn append_renamed(line: Line<'_>, out: &mut Vec<u8>) {
    match line {
        Line::Step(title, Some(Immediate { answer, handle_at })) => {
            let answer = renamed_answer(answer);
            let immediate = Immediate { answer: Answer::of(&answer), handle_at };
            append(&Line::Step(title, Some(immediate)), out);
        }
        Line::End(after, answer) => {
            append(&Line::End(after, Answer::of(&renamed_answer(answer))), out);
        }
        line => append(&line, out),
    }
}

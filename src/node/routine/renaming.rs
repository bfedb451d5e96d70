//! Replacing the agents' ids in a journal that has come from another stage.

use std::collections::HashMap;

use super::line::{Answer, Branching, Immediate, Line, OwnAnswer, take};
use super::site::hash_argument;
use crate::base::codec::ids::{is_renaming, rename_in, renamed_so_far};
use crate::snapshot::record::append;

pub(super) fn renamed_answer(answer: Answer<'_>) -> OwnAnswer {
    answer.bytes().map(|value| rename_in(value.to_vec()))
}

pub(super) fn renamed_lines(mut lines: &[u8]) -> Vec<u8> {
    let mut renamed = Vec::with_capacity(lines.len());
    if is_renaming() {
        let mut renamer = Renamer::default();
        while renamer.rename_next(&mut lines, &mut renamed).is_some() {}
    }
    // What does not read is for the replay to refuse.
    renamed.extend_from_slice(lines);
    renamed
}

#[derive(Default)]
struct Renamer {
    /// From the hash of each old id to that of its new one. It is made when it lacks one.
    arguments: HashMap<u32, u32>,
}

impl Renamer {
    /// Moves a line over, or else a round of several branches.
    fn rename_next(&mut self, lines: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
        let mut rest = *lines;
        match take(&mut rest)? {
            Line::Branches(count) => {
                let branchings = (0..count).map(|_| take(&mut rest));
                let branchings: Vec<Branching> = branchings.collect::<Option<_>>()?;
                let (mut head, mut steps) = (Vec::new(), Vec::new());
                append(&Line::Branches(count), &mut head);
                for mut branching in branchings {
                    let line = take(&mut rest)?;
                    if matches!(line, Line::Step(title, _) if title.is_about_an_agent()) {
                        branching.argument = self.new_argument(branching.argument);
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

    /// The code had the id from an earlier step, so it has been met.
    fn new_argument(&mut self, old: u32) -> u32 {
        if !self.arguments.contains_key(&old) {
            let hashes = |(old, new)| (hash_argument(old), hash_argument(new));
            self.arguments = renamed_so_far().into_iter().map(hashes).collect();
        }
        *self.arguments.entry(old).or_insert(old)
    }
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

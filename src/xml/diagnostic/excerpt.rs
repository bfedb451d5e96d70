//! Quoting a file that may be one huge line, or hold terminal escapes.

use std::fmt::Display;
use std::ops::Range;

/// Characters shown on each side of the start of a fault.
const CONTEXT: usize = 60;
/// Characters shown of a message, which may quote a name of any length.
const MAX_MESSAGE: usize = 500;

/// A line of source, and the carets that go beneath it.
#[derive(Clone, Debug)]
pub(super) struct Excerpt {
    pub(super) line: String,
    pub(super) marker: String,
}

impl Excerpt {
    pub(super) fn new(text: &str, fault: Range<usize>) -> Self {
        let (before, after) = text.split_at(fault.start);
        let before: Vec<_> = window(before.chars().rev()).collect();
        let after: String = window(after.chars()).collect();
        let marked = text[fault].chars().take(CONTEXT).take_while(|&c| c != '\n').count();
        Self {
            marker: " ".repeat(before.len()) + &"^".repeat(marked.max(1)),
            line: before.into_iter().rev().chain(after.chars()).collect(),
        }
    }
}

fn window(chars: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    clip(chars.take_while(|&c| c != '\n'), CONTEXT)
}

/// `message` on one line of bounded length.
pub(super) fn printable(message: impl Display) -> String {
    clip(message.to_string().chars(), MAX_MESSAGE).collect()
}

fn clip(chars: impl Iterator<Item = char>, max: usize) -> impl Iterator<Item = char> {
    chars.zip(0..=max).map(move |(c, index)| if index == max { '…' } else { harmless(c) })
}

/// Replaces what would move a terminal's cursor or reorder its text, one for one.
fn harmless(c: char) -> char {
    match c {
        '\t' | '\n' => ' ',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

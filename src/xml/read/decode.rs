//! From bytes to text.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::Reader;
use quick_xml::events::Event;

/// Text with no byte order mark, and `\n` for every line end.
#[derive(Debug)]
pub(crate) struct Decoded {
    pub(crate) text: Arc<str>,
    /// The encoding's name, if some bytes were invalid in it and became U+FFFD. That is an error
    /// only within a tag: comments in a local code page are common, and do no harm.
    pub(crate) damaged: Option<&'static str>,
}

impl Decoded {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        // A byte order mark overrides the guess.
        let (text, encoding, damaged) = guess(bytes).decode(bytes);
        Self { damaged: damaged.then(|| encoding.name()), ..Self::from_text(&text) }
    }

    pub(crate) fn from_text(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { text: text.into(), damaged: None }
    }
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    // A document begins with an ASCII character, half of which is zero in UTF-16.
    match bytes {
        [0, 1..=0x7f, ..] => UTF_16BE,
        [1..=0x7f, 0, ..] => UTF_16LE,
        // A declaration that is legible as ASCII is wrong if it says UTF-16.
        _ => declared(bytes).map_or(UTF_8, Encoding::output_encoding),
    }
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = bytes.trim_ascii_start().utf8_chunks().next()?.valid();
    let Ok(Event::Decl(declaration)) = Reader::from_str(head).read_event() else {
        return None;
    };
    let label = declaration.encoding()?.ok()?;
    // Python's spelling, `latin-1`, is not a registered label.
    Encoding::for_label_no_replacement(label.as_bytes())
        .or_else(|| Encoding::for_label_no_replacement(label.replace(['-', '_'], "").as_bytes()))
}

//! Character references. An `&` that does not begin one stands for itself, as in `a && b`.

use std::iter;

/// The longest reference that is looked for, which keeps a run of `&` linear.
const MAX_REFERENCE: usize = 16;

pub(crate) fn unescape(raw: &str) -> String {
    if raw.contains('&') { characters(raw).map(|(c, _)| c).collect() } else { raw.to_owned() }
}

/// The offset in `raw` of what is at `offset` once it is unescaped.
pub(crate) fn raw_offset(raw: &str, offset: usize) -> usize {
    let mut unescaped = 0;
    let before = characters(raw).take_while(|(c, _)| {
        unescaped += c.len_utf8();
        unescaped <= offset
    });
    before.map(|(_, written)| written).sum()
}

/// Each character that `raw` stands for, and the number of bytes that spell it.
fn characters(mut raw: &str) -> impl Iterator<Item = (char, usize)> {
    iter::from_fn(move || {
        let first = raw.chars().next()?;
        let (c, written) = reference(raw).unwrap_or((first, first.len_utf8()));
        raw = &raw[written..];
        Some((c, written))
    })
}

fn reference(raw: &str) -> Option<(char, usize)> {
    let rest = raw.strip_prefix('&')?;
    let name = &rest[..rest.bytes().take(MAX_REFERENCE).position(|byte| byte == b';')?];
    let c = match name {
        "amp" => '&',
        "apos" => '\'',
        "gt" => '>',
        "lt" => '<',
        "quot" => '"',
        _ => {
            let number = name.strip_prefix('#')?;
            let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |hex| (hex, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
        }
    };
    Some((c, name.len() + "&;".len()))
}

//! Comparing and shortening the `Debug` and JSON forms of values.

/// The brackets whose items may come in any order.
pub(super) const SETS_AND_MAPS: &str = "{";
pub(super) const LISTS_TOO: &str = "{[";

/// How many characters of a long text are shown on each side of its first difference.
const CONTEXT: usize = 50;

/// Whether the texts differ at most in the order of the items within `brackets`.
pub(super) fn same_but_for_order(a: &str, b: &str, brackets: &str) -> bool {
    a == b || sorted(a, brackets) == sorted(b, brackets)
}

fn sorted(text: &str, brackets: &str) -> String {
    // For each open bracket: itself, the text of its item before it, and the items within it.
    let mut open: Vec<(char, String, Vec<String>)> = Vec::new();
    let (mut item, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let (token, after) = rest.split_at(quoted_length(rest).unwrap_or(next.len_utf8()));
        rest = after;
        match (next, open.last_mut()) {
            ('{' | '[' | '(', _) => open.push((next, std::mem::take(&mut item), Vec::new())),
            (',', Some((_, _, items))) => items.push(std::mem::take(&mut item)),
            ('}' | ']' | ')', Some(_)) => {
                let (bracket, before, mut items) = open.pop().expect("one is open");
                items.push(item);
                let mut items: Vec<_> = items.iter().map(|item| item.trim()).collect();
                if brackets.contains(bracket) {
                    items.sort_unstable();
                }
                item = format!("{before}{bracket}{}{next}", items.join(","));
            }
            _ => item.push_str(token),
        }
    }
    // A `Debug` of the user's own need not close its brackets.
    if open.is_empty() { item } else { text.to_owned() }
}

/// The length of the string or character literal that `text` begins with.
fn quoted_length(text: &str) -> Option<usize> {
    let mut chars = text.char_indices();
    let (_, quote) = chars.next().filter(|(_, first)| matches!(first, '"' | '\''))?;
    while let Some((at, next)) = chars.next() {
        if next == '\\' {
            chars.next();
        } else if next == quote {
            return Some(at + 1);
        }
    }
    None
}

/// Both texts, cut down to the part around their first difference.
pub(super) fn excerpts([a, b]: &[String; 2]) -> [String; 2] {
    let alike = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let (from, to) = (alike.saturating_sub(CONTEXT), alike + CONTEXT);
    [a, b].map(|text| {
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let shown: String = text.chars().take(to).skip(from).collect();
        format!("{}{shown}{}", dots(from > 0), dots(text.chars().count() > to))
    })
}

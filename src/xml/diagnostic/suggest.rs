//! "Did you mean".

/// Bounds on the work of one suggestion, since a file chooses both the names and their number.
const MAX_NAME: usize = 64;
const MAX_CANDIDATES: usize = 2048;

/// The first of the closest candidates, if it could be a slip for `name`. Case is free.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if name.len() > MAX_NAME {
        return None;
    }
    let slips = (name.len() / 3).clamp(1, 3);
    let folded = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= slips)
        .take(MAX_CANDIDATES)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= slips)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

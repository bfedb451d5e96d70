//! Every async leaf in the README and the manual does the same whether or not it moves.

mod leaves;

use std::fs;
use std::path::Path;

/// Where each leaf is copied, and played with moves.
const COPIES: [&str; 3] = [
    include_str!("leaves.rs"),
    include_str!("../migration/borders/travel.rs"),
    include_str!("../../bevy/manual.rs"),
];

/// Leaves out what rustfmt may change.
fn compact(code: &str) -> String {
    code.replace(|it: char| it.is_whitespace() || it == ',', "")
}

/// Each async function or closure that takes a `Cx` or a `Routine`.
fn leaves_in(code: &str) -> impl Iterator<Item = &str> {
    let handles = code.match_indices(": Cx<").chain(code.match_indices(": Routine<"));
    handles.map(|(at, _)| {
        let (start, mut depth) = (code[..at].rfind("async").unwrap(), 0);
        let length = code[at..].find(|it| {
            depth += i32::from(it == '{') - i32::from(it == '}');
            it == '}' && depth == 0
        });
        &code[start..=at + length.unwrap()]
    })
}

#[test]
fn every_leaf_is_played_with_moves() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (copies, mut count) = (compact(&COPIES.concat()), 0);
    for page in
        pages.chain([root.join("README.md")]).filter(|it| it.extension() == Some("md".as_ref()))
    {
        let text = fs::read_to_string(&page).unwrap();
        let samples = text.split("```").filter(|block| block.starts_with("rust"));
        for leaf in samples.flat_map(leaves_in) {
            assert!(copies.contains(&compact(leaf)), "no test has this, of {page:?}:\n{leaf}");
            count += 1;
        }
    }
    assert!(count > 0);
}

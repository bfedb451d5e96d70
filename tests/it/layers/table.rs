//! Each top module uses only the layers below its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The top modules, lowest first. Each may use only those of the rows before its own.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["board", "mailbox"],
    &["model"],
    &["recording"],
    &["engine"],
    &["cx", "snapshot"],
    &["tree_state"],
    &["node"],
    &["driver"],
    &["draw", "history", "migration", "observe", "prelude"],
    &["testing"],
    &["inspector", "xml"],
    &["bevy"],
];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A file less its comments, whose links may point anywhere.
fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|it| it == "rs").then_some(path).into_iter().collect()
        }
    }
}

/// The module that each of the root's re-exports comes from.
fn homes(root: &str) -> HashMap<&str, &str> {
    let exports = root.split("pub use self::").skip(1).flat_map(|rest| {
        let mut path = words(rest.split(';').next().unwrap());
        let module = path.next().unwrap();
        path.filter(|name| name.starts_with(char::is_uppercase)).map(move |name| (name, module))
    });
    exports.collect()
}

/// The names that follow `crate::`, alone or in braces.
fn names_used(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split(';').next().unwrap()).collect::<Vec<_>>(),
        None => words(rest).take(1).collect(),
    })
}

#[test]
fn no_module_uses_one_beside_or_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code_of(&src.join("lib.rs"));
    let homes = homes(&root);
    assert_eq!(homes["Stage"], "driver");

    let mut strays = Vec::new();
    for file in rust_files(src.clone()) {
        let within = file.strip_prefix(&src).unwrap();
        let module = within.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["bin", "doctests", "lib"].contains(&module) {
            continue;
        }
        let own = layer_of(module).unwrap_or_else(|| panic!("`{module}` has no layer"));
        for name in names_used(&code_of(&file)) {
            let used = homes.get(name).copied().unwrap_or(name);
            if used != module && layer_of(used).is_some_and(|layer| layer >= own) {
                strays.push(format!("{} uses `{name}`, of `{used}`", within.display()));
            }
        }
    }
    assert!(strays.is_empty(), "{strays:#?}");
}

//! Imports point one way: between the top layers, between files, and within each folder.

mod circles;
mod imports;
mod mentions;
mod modules;
mod samples;
mod table;

use std::fs;
use std::path::Path;

use self::imports::Import;

/// The root file of each of the package's crates.
const ROOTS: &[&str] = &["src/lib.rs", "src/bin/arborway/main.rs"];

fn assert_none(find: fn(&[Import]) -> Vec<String>) {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |file: &str| fs::read_to_string(package.join(file)).ok();
    let mut found = Vec::new();
    for root in ROOTS {
        let imports = imports::of_crate(root, &read);
        assert!(!imports.is_empty(), "no imports were found under {root}");
        found.extend(find(&imports));
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    assert_none(circles::among_files);
}

#[test]
fn no_children_of_a_folder_use_each_other_in_a_circle() {
    assert_none(circles::within_folders);
}

//! Copies the crate's lowest layers, with loom's locks and atomics in place of the real ones.
//!
//! So the models check the very code that ships, and that code knows nothing of them.

use std::path::{Path, PathBuf};
use std::{env, fs};

const SOURCE: &str = "../../src";
const LAYERS: [&str; 3] = ["base", "board", "mailbox"];
/// The files whose synchronisation is modelled.
const MODELLED: [&str; 4] =
    ["base/mod.rs", "base/wakers.rs", "board/handle.rs", "mailbox/handle.rs"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    for layer in LAYERS {
        println!("cargo::rerun-if-changed={SOURCE}/{layer}");
        copy(&Path::new(SOURCE).join(layer), &out.join(layer));
    }
    let edit = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(out.join(file)).unwrap();
        assert!(text.contains(old), "src/{file} no longer has `{old}`");
        fs::write(out.join(file), text.replace(old, new)).unwrap();
    };
    MODELLED.iter().for_each(|file| edit(file, "use std::sync::", "use crate::sync::"));
    // Its one atomic is a static counter, which stays real.
    edit("base/current_shard.rs", "use std::sync::{", "use crate::sync::*;\nuse crate::sync::{");
    for file in ["base/current_shard.rs", "board/change.rs"] {
        edit(file, "thread_local!", "crate::sync::modelled_local!");
    }

    // A copy with a fault, for the models to find.
    fs::copy(out.join("base/wakers.rs"), out.join("base/weakened.rs")).unwrap();
    edit(
        "base/weakened.rs",
        "fetch_or(slots, Ordering::AcqRel)",
        "fetch_or(slots, Ordering::Relaxed)",
    );
    edit("base/mod.rs", "mod wakers;", "mod wakers;\npub(crate) mod weakened;");

    let module = |layer: &str| {
        let file = out.join(layer).join("mod.rs");
        format!("#[allow(unused, unfulfilled_lint_expectations)] #[path = {file:?}] mod {layer};\n")
    };
    fs::write(out.join("layers.rs"), LAYERS.map(module).concat()).unwrap();
}

/// Leaves out unit tests, which would use loom's types outside a model.
fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        let text = fs::read_to_string(from).unwrap();
        return fs::write(to, text.replace("#[cfg(test)]", "#[cfg(false)]")).unwrap();
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        copy(&from.join(&name), &to.join(&name));
    }
}

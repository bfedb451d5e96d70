//! Any bytes either load or are refused, and what loads can be run, moved and stopped.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use arborway::testing::Trial;
use arborway::xml::{Loader, Registry};

/// In a folder of its own, which is then all that an include can reach.
static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("arborway-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).expect("there is a temporary folder");
    folder.join("tree.xml")
});

static LOADER: LazyLock<Loader<()>> =
    LazyLock::new(|| Loader::new(Registry::new()).allow_unknown().guess_tree().max_nodes(2000));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(&*FILE, bytes).expect("the input is written");
    match LOADER.load(&*FILE) {
        Ok(loaded) => {
            let mut trial = Trial::of(&loaded.tree, (), ());
            trial.ticks(3).migrate().ticks(2).request_stop().ticks(2);
        }
        Err(error) => assert!(error.to_string().starts_with("error: ")),
    }
});

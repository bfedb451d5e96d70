//! Any text either compiles as a script or is refused, and what compiles can be run.
#![no_main]

use std::sync::LazyLock;

use arborway::testing::Trial;
use arborway::xml::{ErrorKind, Loader, Registry};

static LOADER: LazyLock<Loader<()>> =
    LazyLock::new(|| Loader::new(Registry::new().enumerate([("RED", 1)])));

libfuzzer_sys::fuzz_target!(|script: &str| {
    let code = script.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let file = format!(
        r#"<root BTCPP_format="4"><BehaviorTree><Sequence>
        <Script code="i := 7; r := 0.5; t := 'text'; b := true"/><ScriptCondition code="{code}"/>
        </Sequence></BehaviorTree></root>"#
    );
    match LOADER.load_str("fuzz.xml", &file) {
        Ok(loaded) => assert!(Trial::of(&loaded.tree, (), ()).tick().outcome().is_some()),
        Err(error) => {
            let kind = error.errors()[0].kind();
            assert!(matches!(kind, ErrorKind::Script(_) | ErrorKind::Malformed(_)), "{error}");
        }
    }
});

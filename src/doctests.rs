//! Has the Rust samples of the README and the manual compiled and run by `cargo test`.

macro_rules! pages {
    ($($(#[$condition:meta])* $module:ident: $path:literal,)+) => {$(
        $(#[$condition])*
        #[doc = include_str!(concat!("../", $path))]
        mod $module {}
    )+};
}

pages! {
    readme: "README.md",
    hosts: "docs/hosts.md",
}

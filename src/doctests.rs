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
    #[cfg(feature = "bevy")]
    bevy: "docs/bevy.md",
    #[cfg(feature = "bevy")]
    bevy_hosts: "docs/bevy-hosts.md",
    stopping: "docs/stopping.md",
    time: "docs/time.md",
    blackboard: "docs/blackboard.md",
    borders: "docs/borders.md",
    coming_from: "docs/coming-from.md",
    cues: "docs/cues.md",
    #[cfg(feature = "inspector")]
    debugging: "docs/debugging.md",
    #[cfg(feature = "xml")]
    files: "docs/files.md",
    fleet: "docs/fleet.md",
    hosts: "docs/hosts.md",
    migration: "docs/migration.md",
    nodes: "docs/nodes.md",
    peers: "docs/peers.md",
    recorder: "docs/recorder.md",
    routines: "docs/routines.md",
    server: "docs/server.md",
    states: "docs/states.md",
    testing: "docs/testing.md",
    threads: "docs/threads.md",
    tuning: "docs/tuning.md",
    tutorial: "docs/tutorial.md",
}

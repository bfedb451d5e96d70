//! A thread of the crate's own, for what must go on while the game's runtime is held up.

use std::future::pending;
use std::sync::LazyLock;
use std::thread;
use std::time::Instant;

use tokio::runtime::{Builder, Handle};

/// One for the process. It is started on first use and never stops.
pub(crate) static BACKGROUND: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("the system can start a tokio runtime");
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("arborway-leases".into())
        .spawn(move || runtime.block_on(pending::<()>()))
        .expect("the system can start a thread");
    handle
});

/// Whether the runtime's clock is the system's. A paused one stands still while its runtime is held
/// up, so it needs no help, and its instants mean nothing on another thread.
pub(crate) fn keeps_real_time(runtime: &Handle) -> bool {
    let _entered = runtime.enter();
    let (before, now) = (Instant::now(), tokio::time::Instant::now().into_std());
    (before..=Instant::now()).contains(&now)
}

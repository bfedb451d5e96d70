//! A world of many zones on many processes, whose NPCs wander over the borders.
//!
//! ```sh
//! cargo run --release --example realm
//! cargo run --release --example realm -- --store saves --zones 20 --npcs 20000
//! cargo run --release --example realm -- --store saves --census
//! ```

mod census;
mod demo;
mod land;
mod npc;
mod server;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arborway::CancellationToken;
use arborway::migration::store;
use clap::Parser;
use tokio::time::{MissedTickBehavior, interval};

use self::land::Size;
use self::server::Server;

type Error = Box<dyn std::error::Error + Send + Sync>;

/// With no store, it plays three hosts in this process, kills one, and ends.
#[derive(Parser)]
#[command(name = "realm")]
struct Flags {
    /// Where the realm is kept. Every process that is given the same store plays a share of it
    #[arg(long, value_name = "DIR|URL")]
    store: Option<String>,
    /// How many zones a new realm has
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    zones: u32,
    /// How many NPCs a new realm has, in all its zones together
    #[arg(long, value_name = "N", default_value_t = 2_000, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    npcs: u32,
    /// The most zones that this process holds [default: all]
    #[arg(long, value_name = "N", requires = "store")]
    capacity: Option<usize>,
    /// Count the NPCs of a realm that has stopped, and end
    #[arg(long, requires = "store")]
    census: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    let flags = Flags::parse();
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .with_writer(std::io::stderr)
        .init();
    match run(flags).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("realm: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(flags: Flags) -> Result<(), Error> {
    let size = Size { zones: flags.zones, npcs: flags.npcs };
    let Some(location) = flags.store else { return demo::run(size).await };
    let store = store::open(&location)?;
    if flags.census {
        println!("{}", serde_json::to_string(&census::take(&*store).await?)?);
        return Ok(());
    }

    let quit = quit_on_signal()?;
    let Some(stored) = quit.run_until_cancelled(census::stored_size(&*store)).await else {
        return Ok(());
    };
    let server = Arc::new(Server::new(stored?.unwrap_or(size)).logging());
    tokio::spawn(report(Arc::clone(&server)));
    Ok(server.run(store, flags.capacity.unwrap_or(usize::MAX), quit).await?)
}

async fn report(server: Arc<Server>) -> Result<(), Error> {
    let mut seconds = interval(Duration::from_secs(1));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        seconds.tick().await;
        println!("{}", serde_json::to_string(&server.report())?);
    }
}

fn quit_on_signal() -> std::io::Result<CancellationToken> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    let quit = CancellationToken::new();
    let signalled = quit.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        drop(signalled);
        // A drain may halt for good, so a second Ctrl-C ends it.
        let _ = tokio::signal::ctrl_c().await;
        std::process::exit(130);
    });
    Ok(quit)
}

//! A multiplayer server whose NPCs survive the loss of their host. `docs/arena.md` is its manual.
//!
//! ```sh
//! cargo run --release --example arena
//! ```
//!
//! Start reading at [`trees`], and then [`host`].

/// Prints a line. Unlike `println!`, it does not bring the server down if nobody is reading.
#[cfg(not(test))]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), $($text)*);
    }};
}

/// The test harness holds back what `println!` prints, and shows it only for a test that fails.
#[cfg(test)]
macro_rules! say {
    ($($text:tt)*) => { println!($($text)*) };
}

mod brewery;
mod cues;
mod debugging;
mod geometry;
mod host;
mod lobby;
mod notice;
mod npc;
mod sales;
#[cfg(test)]
mod tests;
mod trees;
mod view;
mod web;
mod world;

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::{self, MemoryStore};
use arborway::migration::{Save, Standby, Store, Timing, Zone};
use clap::Parser;
use futures::future::try_join_all;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::debugging::Debugging;
use self::host::Host;
use self::lobby::{Lobby, Peer};
use self::trees::{Sources, Trees};
use self::world::World;

/// A multiplayer server whose NPCs survive the loss of their host.
#[derive(Parser)]
#[command(name = "arena")]
struct Flags {
    /// Where to serve the page. With port 0, any free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,

    /// How many NPCs a new world has, the merchant and the boss included
    #[arg(long, value_name = "N", default_value_t = 121, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    npcs: u32,

    /// Where the world is kept. Two processes on one store are host and standby. Without it, this
    /// process runs both, on a store in memory
    #[arg(long, value_name = "DIR|redis://…")]
    store: Option<String>,

    /// The merchant's tree, which is reloaded when it is edited
    #[arg(long, value_name = "FILE", default_value = trees::merchant::FILE)]
    merchant: PathBuf,

    /// The boss's tree, which is reloaded when it is edited
    #[arg(long, value_name = "FILE", default_value = trees::boss::FILE)]
    boss: PathBuf,

    /// Where to write what the NPCs did, for `arborway history`: on exit, and when a tree ends with
    /// an error
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Flags::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("arena: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(flags: Flags) -> Result<(), Box<dyn Error>> {
    let Flags { listen, npcs, store, merchant, boss, record } = flags;
    let quit = quit_on_signal()?;
    let listener = TcpListener::bind(listen).await;
    let listener = listener.map_err(|error| format!("cannot listen on {listen}: {error}"))?;
    let address = listener.local_addr()?;
    let debugging = Debugging::new(address, npcs, record)?;

    let (store, names) = match store {
        Some(location) => (store::open(&location)?, vec![address.to_string()]),
        None => (Arc::new(MemoryStore::new()) as _, vec!["Host A".into(), "Host B".into()]),
    };
    let zone = Zone::new("arena")?;
    let open = |saved: &Sources| -> Result<Vec<_>, _> {
        names.iter().map(|_| Trees::new(&merchant, &boss, saved)).collect()
    };
    let trees = match open(&Sources::new()) {
        Ok(trees) => trees,
        // A broken edit must not keep a host that has crashed from coming back.
        Err(_) => open(&saved_sources(&*store, &zone).await.unwrap_or_default())?,
    };
    // A standby that asks twice as often as usual hears of a hand-over sooner.
    let timing = Timing::default().poll(Duration::from_millis(10));
    let standby = Standby::new(store, zone).timing(timing);
    // A wrong store fails here. Later outages are waited out.
    let lobby = Arc::new(Lobby::new(address, &standby.inspect().await?));
    tokio::spawn(Arc::clone(&lobby).follow(standby.clone()));
    tokio::spawn(debugging.follow_host(lobby.hosts()));
    tokio::spawn(web::serve(listener, Arc::clone(&lobby), debugging.router()));
    say!("listening on http://{address}");

    // Frames are played on this thread, so sockets and checkpoints have the runtime's to themselves.
    let host = |(name, trees)| Host::new(Peer { name, address }, npcs, trees, &lobby, &debugging);
    let hosts = names.into_iter().zip(trees).map(host);
    let served = try_join_all(hosts.map(|host| host.serve(standby.clone(), &quit))).await;
    lobby.close().await;
    // The recording is most wanted when the game has failed.
    let saved = debugging.save();
    served?;
    Ok(saved?)
}

/// The files of the trees that the stored world was running.
async fn saved_sources(store: &dyn Store, zone: &Zone) -> Option<Sources> {
    let last = store.load(zone).await.ok()??;
    Some(Save::<World>::from_bytes(last.payload()).ok()?.world.sources)
}

/// A token that Ctrl-C cancels, and on Unix SIGTERM too.
fn quit_on_signal() -> io::Result<CancellationToken> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()?];

    let quit = CancellationToken::new();
    for mut signal in signals {
        let quit = quit.clone();
        tokio::spawn(async move {
            signal.recv().await;
            quit.cancel();
        });
    }
    Ok(quit)
}

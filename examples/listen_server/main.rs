//! A co-op game with no server: three players' processes on loopback UDP, one of which hosts.
//!
//! This process stands in for the lobby. It kills the host while the boss is casting, and names
//! another. `player.rs` has all that a game needs for that, and `net.rs` is its transport, renet.

mod game;
mod lobby;
mod net;
mod player;
mod protocol;
mod screen;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    match std::env::args().nth(1) {
        Some(id) => player::play(id.parse()?),
        None => lobby::run(),
    }
}

//! Two Bevy servers share a zone. The host is killed in mid-cast, and its heir lands the blow.
//!
//! `cargo run --features bevy --example bevy_failover`
//!
//! This process only starts, kills and watches the two. `server.rs` is what a game would write.

mod game;
mod server;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use bevy_app::AppExit;
use bevy_ecs::error::Result;

fn main() -> Result<AppExit> {
    match std::env::args().nth(1) {
        Some(store) => server::run(&store),
        None => show().map(|()| AppExit::Success),
    }
}

fn show() -> Result {
    let store = tempfile::tempdir()?;
    let start = |name| -> Result<Server> {
        let mut command = Command::new(std::env::current_exe()?);
        Ok(Server(name, command.arg(store.path()).stdout(Stdio::piped()).spawn()?))
    };
    let (mut first, mut said) = (start("first")?, Vec::new());
    let mut lines = first.lines()?;
    said.extend(lines.next());
    let mut second = start("second")?;
    said.extend(lines.take_while(|line| !line.starts_with("charging 20/")));
    drop(first);
    println!("        the first server is killed");
    said.extend(second.lines()?);

    for once in [
        "the mage pays 30 mana",
        "the fireball hits the orc",
        "the king has 100 health",
        "the orc has 75 health",
        "the mage has 20 mana",
    ] {
        let times = said.iter().filter(|line| *line == once).count();
        if times != 1 {
            return Err(format!("\"{once}\" was said {times} times").into());
        }
    }
    if !second.1.wait()?.success() {
        return Err("the second server did not leave its zone saved".into());
    }
    println!("        paid once, and landed once on the same target");
    Ok(())
}

/// It is killed when it is dropped.
struct Server(&'static str, Child);

impl Server {
    /// What it says, which is also shown.
    fn lines(&mut self) -> Result<impl Iterator<Item = String> + use<>> {
        let (name, output) = (self.0, self.1.stdout.take().ok_or("its output has been taken")?);
        let lines = BufReader::new(output).lines().map_while(|line| line.ok());
        Ok(lines.inspect(move |line| println!("{name:>6}: {line}")))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.1.kill().and_then(|()| self.1.wait());
    }
}

//! How a player's process talks to the lobby: lines of JSON on its standard input and output.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::game::Cave;
use crate::screen::Summary;

/// Who is to host, and where everyone listens.
pub(crate) type Word = (u64, BTreeMap<u64, SocketAddr>);

/// A player gives one on each frame.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    /// The world, if it is the host.
    pub(crate) hosted: Option<Cave>,
    /// How many it has been sent so far, on each channel.
    pub(crate) bytes: [usize; 2],
    pub(crate) screen: Summary,
}

pub(crate) fn write_line(mut to: impl Write, value: &impl Serialize) -> Result {
    Ok(writeln!(to, "{}", serde_json::to_string(value)?)?)
}

/// The lobby, as a player sees it.
pub(crate) struct Lobby {
    pub(crate) host: u64,
    pub(crate) members: BTreeMap<u64, SocketAddr>,
    words: Receiver<Word>,
}

impl Lobby {
    /// Waits until everyone is there.
    pub(crate) fn join(address: SocketAddr) -> Result<Self> {
        write_line(io::stdout(), &address)?;
        let (sender, words) = mpsc::channel();
        thread::spawn(move || {
            let words = serde_json::Deserializer::from_reader(io::stdin()).into_iter();
            words.map_while(std::result::Result::ok).try_for_each(|word| sender.send(word))
        });
        let (host, members) = words.recv()?;
        Ok(Self { host, members, words })
    }

    /// Takes in any news.
    pub(crate) fn is_open(&mut self) -> bool {
        let word = self.words.try_recv().map(|word| (self.host, self.members) = word);
        word != Err(TryRecvError::Disconnected)
    }

    pub(crate) fn report(&self, report: &Report) -> Result {
        write_line(io::stdout(), report)
    }
}

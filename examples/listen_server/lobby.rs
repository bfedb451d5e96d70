//! The lobby: it starts the players, says who hosts, and tells the story.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::Result;
use crate::game::{BUGS, IN_SIGHT};
use crate::protocol::{Report, Word, write_line};

const HOST: u64 = 1;
const HEIR: u64 = 2;
const WITNESS: u64 = 3;
const PATIENCE: Duration = Duration::from_secs(60);

struct Session {
    players: BTreeMap<u64, Child>,
    word: Word,
    reports: Receiver<(u64, Report)>,
    began: Instant,
    /// When each player's screen was last printed.
    printed: BTreeMap<u64, Instant>,
    /// The runs of the chant that anyone has seen.
    runs: BTreeSet<u32>,
}

pub(crate) fn run() -> Result {
    let mut session = Session::start()?;
    println!("player {HOST} hosts a boss and {BUGS} bugs; each player sees the nearest {IN_SIGHT}");
    let is_cast = |part| move |it: &Report| it.screen.cast.is_some_and(|(_, now)| now >= part);
    // By now every link is up, and the heirs have the game.
    let (first, since) = (session.until(WITNESS, is_cast(0.0))?.bytes, Instant::now());
    let last = session.until(WITNESS, is_cast(0.5))?.bytes;
    let [state, cues] =
        [0, 1].map(|it| (last[it] - first[it]) as f32 / since.elapsed().as_secs_f32());

    println!("player {HOST} is killed in mid-cast, and the lobby names player {HEIR}");
    let killed_at = Instant::now();
    session.kill_the_host()?;
    session.until(HEIR, |it| it.hosted.is_some())?;
    let take_over = killed_at.elapsed();
    println!("player {HEIR} has taken over");

    let landed = session.until(WITNESS, |it| it.screen.has_landed)?;
    println!("  player {WITNESS}: {}", landed.screen);
    let cave = session.until(HEIR, |_| true)?.hosted.ok_or("the heir is no longer the host")?;
    let counts = [cave.spells_paid, cave.spells_landed, session.runs.len() as u32];
    if counts != [1; 3] {
        return Err(format!("the spell was paid for, landed and seen {counts:?} times").into());
    }
    println!("the spell was paid for once and landed once, and everyone saw one chant");
    println!(
        "{state:.0} bytes a second to an heir, {cues:.0} of cues; took over in {take_over:.2?}"
    );
    Ok(())
}

impl Session {
    fn start() -> Result<Self> {
        let (mut players, mut members) = (BTreeMap::new(), BTreeMap::new());
        let (sender, reports) = mpsc::channel();
        for id in [HOST, HEIR, WITNESS] {
            let mut command = Command::new(env::current_exe()?);
            command.arg(id.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut player = command.spawn()?;
            let mut lines = BufReader::new(player.stdout.take().ok_or("no output")?).lines();
            members.insert(id, serde_json::from_str(&lines.next().ok_or("a player has died")??)?);
            players.insert(id, player);
            let sender = sender.clone();
            thread::spawn(move || {
                let mut reports = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
                reports.try_for_each(|report| sender.send((id, report))).is_ok()
            });
        }
        let (word, began, (printed, runs)) = ((HOST, members), Instant::now(), Default::default());
        let mut session = Self { players, word, reports, began, printed, runs };
        session.announce().map(|()| session)
    }

    fn announce(&mut self) -> Result {
        let mut inputs = self.players.values_mut().filter_map(|player| player.stdin.as_mut());
        inputs.try_for_each(|input| write_line(input, &self.word))
    }

    fn kill_the_host(&mut self) -> Result {
        let mut host = self.players.remove(&HOST).ok_or("the host is gone")?;
        host.kill().and_then(|()| host.wait())?;
        self.word.0 = HEIR;
        self.word.1.remove(&HOST);
        self.announce()
    }

    /// Prints each screen once a second, until one of this player's reports passes `test`.
    fn until(&mut self, player: u64, test: impl Fn(&Report) -> bool) -> Result<Report> {
        loop {
            let left = PATIENCE.checked_sub(self.began.elapsed()).ok_or("the game is stuck")?;
            let (id, report) = self.reports.recv_timeout(left)?;
            self.runs.extend(report.screen.cast.map(|(run, _)| run));
            if self.printed.get(&id).unwrap_or(&self.began).elapsed() >= Duration::from_secs(1) {
                self.printed.insert(id, Instant::now());
                println!("  player {id}: {}", report.screen);
            }
            if id == player && test(&report) {
                return Ok(report);
            }
        }
    }
}

impl Drop for Session {
    /// A player leaves when its input is closed, which waiting does.
    fn drop(&mut self) {
        self.players.values_mut().for_each(|player| drop(player.wait()));
    }
}

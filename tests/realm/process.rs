//! A realm's process.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, LazyLock, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::servers::{PATIENCE, build, eventually};

/// With the test's own features, so that the two share a build of the library.
static REALM: LazyLock<PathBuf> = LazyLock::new(|| {
    let optional = [("bevy", cfg!(feature = "bevy")), ("redis-tls", cfg!(feature = "redis-tls"))];
    let chosen = optional.into_iter().filter_map(|(name, is_on)| is_on.then_some(name));
    build(Path::new("."), "realm", &chosen.chain(["postgres"]).collect::<Vec<_>>().join(","))
});

pub(crate) fn command(flags: &[&str]) -> Command {
    let mut command = Command::new(&*REALM);
    command.args(flags).kill_on_drop(true);
    command
}

/// What it prints to stdout, if it ends well.
pub(crate) async fn output(flags: &[&str]) -> Result<String, String> {
    let output = timeout(PATIENCE, command(flags).output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub(crate) async fn assert_census(store: &str, npcs: u32) {
    let expected = format!("{{\"npcs\":{npcs},\"distinct\":{npcs}}}\n");
    assert_eq!(output(&["--store", store, "--census"]).await, Ok(expected));
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct Report {
    pub zones: u32,
    pub npcs: u32,
    pub crossings: u64,
}

/// What all processes have printed to stderr.
pub(crate) type Log = Arc<Mutex<Vec<String>>>;

/// Dropping it is a kill.
pub(crate) struct Realm {
    child: Child,
    report: Arc<Mutex<Report>>,
    logging: JoinHandle<()>,
}

fn read_lines(
    pipe: impl AsyncRead + Send + Unpin + 'static,
    mut take: impl FnMut(String) + Send + 'static,
) -> JoinHandle<()> {
    let mut lines = BufReader::new(pipe).lines();
    tokio::spawn(async move {
        while let Ok(Some(line)) = lines.next_line().await {
            take(line);
        }
    })
}

impl Realm {
    pub(crate) fn start(store: &str, zones: u32, npcs: u32, log: &Log) -> Self {
        let flags = ["--store", store, "--zones", &zones.to_string(), "--npcs", &npcs.to_string()];
        let mut child =
            command(&flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (report, log) = (Arc::<Mutex<Report>>::default(), log.clone());
        let latest = report.clone();
        read_lines(child.stdout.take().unwrap(), move |line| {
            *latest.lock().unwrap() = serde_json::from_str(&line).unwrap();
        });
        let logging =
            read_lines(child.stderr.take().unwrap(), move |line| log.lock().unwrap().push(line));
        Self { child, report, logging }
    }

    pub(crate) fn report(&self) -> Report {
        *self.report.lock().unwrap()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id().expect("the realm has ended")
    }

    /// Sends SIGTERM, and waits for it to end well.
    pub(crate) async fn drain(mut self) {
        kill_process(Pid::from_raw(self.pid().cast_signed()).unwrap(), Signal::TERM).unwrap();
        let status = timeout(PATIENCE, self.child.wait()).await.expect("the drain does not end");
        self.logging.await.unwrap();
        assert!(status.unwrap().success());
    }
}

/// Waits until they hold all the zones, in even shares.
pub(crate) async fn until_even(fleet: &[Realm], zones: u32) {
    let count = fleet.len() as u32;
    let is_even = async || {
        let shares = fleet.iter().map(|realm| realm.report().zones);
        let is_fair =
            shares.clone().all(|it| (zones / count..=zones.div_ceil(count)).contains(&it));
        (is_fair && shares.sum::<u32>() == zones).then_some(())
    };
    eventually("even shares", is_even).await;
}

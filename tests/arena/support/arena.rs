//! An arena process.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStdout, Command};
use tokio::time::timeout;

use super::servers::build;
use super::{PATIENCE, eventually};

/// The commit that deployed hosts may still be running.
const RELEASED_COMMIT: &str = "19c580c";

static CURRENT: LazyLock<PathBuf> = LazyLock::new(|| build(Path::new("."), "arena", ""));

static RELEASED: LazyLock<PathBuf> = LazyLock::new(|| {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(RELEASED_COMMIT);
    fs::create_dir_all(&copy).unwrap();
    // Another name and version, so that the two builds can share a target folder.
    let script = format!(
        r#"git archive {RELEASED_COMMIT} | tar -x -C "$0" && perl -0pi -e '
        s|name = "arena"\n(?=required)|name = "released"\npath = "examples/arena/main.rs"\n|;
        s|^version = .*|version = "0.0.0"|m;
        $_ .= "[workspace]"' "$0/Cargo.toml""#
    );
    let copied = std::process::Command::new("sh").args(["-c", &script]).arg(&copy).status();
    assert!(copied.unwrap().success(), "this test needs a clone with its history");
    build(&copy, "released", "")
});

/// Which arena to run.
#[derive(Clone, Copy)]
pub(crate) enum Build {
    Current,
    Released,
}

impl Build {
    /// The arena with no flags yet.
    pub(crate) fn command(self) -> Command {
        let mut command = Command::new(match self {
            Self::Current => &*CURRENT,
            Self::Released => &*RELEASED,
        });
        command.kill_on_drop(true);
        command
    }
}

pub(crate) fn command() -> Command {
    Build::Current.command()
}

#[derive(Debug, Deserialize)]
pub(crate) struct Status {
    pub role: String,
    pub epoch: u64,
    pub frame: u64,
    pub npcs: u32,
    pub players: u32,
    pub first_frame: Option<u64>,
}

pub(crate) struct Arena {
    pub address: SocketAddr,
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Arena {
    pub(crate) async fn start(flags: &[&str]) -> Self {
        Self::start_from(command().args(flags)).await
    }

    pub(crate) async fn start_from(command: &mut Command) -> Self {
        let command = command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let first = lines.next_line().await.unwrap().expect("the arena did not start");
        let address = first.strip_prefix("listening on http://").unwrap().parse().unwrap();
        Self { address, child, lines }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The body of the answer to a `GET`.
    pub(crate) async fn get(&self, path: &str) -> String {
        self.request("GET", path).await
    }

    pub(crate) async fn post(&self, path: &str) -> String {
        self.request("POST", path).await
    }

    async fn request(&self, method: &str, path: &str) -> String {
        let (mut stream, mut reply) =
            (TcpStream::connect(self.address).await.unwrap(), String::new());
        let request = format!(
            "{method} {path} HTTP/1.0\r\nContent-Length: 0\r\nHost: {}\r\n\r\n",
            self.address
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        timeout(PATIENCE, stream.read_to_string(&mut reply)).await.unwrap().unwrap();
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    pub(crate) async fn status(&self) -> Status {
        serde_json::from_str(&self.get("/status").await).unwrap()
    }

    /// Waits until it is the host, and `test` holds.
    pub(crate) async fn hosts(&self, what: &str, test: impl Fn(&Status) -> bool) -> Status {
        let is_met = |status: &Status| status.role == "host" && test(status);
        eventually(what, async || Some(self.status().await).filter(is_met)).await
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let pid = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        kill_process(pid.expect("the arena has ended"), signal).unwrap();
    }

    /// Its resident memory, in KiB.
    pub(crate) async fn resident(&self) -> u64 {
        let pid = self.child.id().expect("the arena has ended").to_string();
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &pid]).output().await.unwrap();
        String::from_utf8(ps.stdout).unwrap().trim().parse().unwrap()
    }

    /// The next line that it prints. It is cancel safe.
    pub(crate) async fn line(&mut self) -> String {
        self.lines.next_line().await.unwrap().expect("the arena has ended")
    }

    /// Waits for it to end well, and gives all that it printed.
    pub(crate) async fn finish(mut self) -> Vec<String> {
        let mut printed = Vec::new();
        while let Some(line) = timeout(PATIENCE, self.lines.next_line()).await.unwrap().unwrap() {
            printed.push(line);
        }
        assert!(self.child.wait().await.unwrap().success(), "{printed:#?}");
        printed
    }
}

//! A `redis-server` of the test's own, on a free loopback port.

use std::process::{self, Child};
use std::time::Duration;
use std::{fs, io};

use redis::FromRedisValue;
use tempfile::{TempDir, tempdir};
use tokio::time::{sleep, timeout};

use super::{PATIENCE, free_port};

pub(crate) struct Server {
    pub(crate) dir: TempDir,
    pub(crate) port: u16,
    flags: Vec<String>,
    child: Option<Child>,
}

impl Server {
    pub(crate) async fn new() -> Self {
        Self::with_flags(&["--port"]).await
    }

    /// The last flag is given the port.
    pub(crate) async fn with_flags(flags: &[&str]) -> Self {
        let flags = flags.iter().map(|&flag| flag.to_owned()).collect();
        let mut server = Self { dir: tempdir().unwrap(), port: 0, flags, child: None };
        // Someone else may take the port between our look and the server's start.
        for _ in 0..5 {
            server.port = free_port();
            if server.start().await.is_ok() {
                return server;
            }
        }
        panic!("redis-server does not start");
    }

    /// Waits on the server's own log, so as never to talk to a stranger on its port.
    pub(crate) async fn start(&mut self) -> io::Result<()> {
        let log = self.dir.path().join("log");
        fs::write(&log, "")?;
        let child = process::Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--logfile", "log"])
            .args(["--save", "", "--appendonly", "yes", "--appendfsync", "always"])
            .args(["--auto-aof-rewrite-percentage", "0"])
            .args(&self.flags)
            .arg(self.port.to_string())
            .current_dir(&self.dir)
            .spawn()
            .expect("these tests need redis-server on the PATH");
        let child = self.child.insert(child);
        while child.try_wait()?.is_none() {
            if fs::read_to_string(&log)?.contains("Ready to accept connections") {
                return Ok(());
            }
            sleep(Duration::from_millis(10)).await;
        }
        Err(io::Error::other(fs::read_to_string(&log)?))
    }

    pub(crate) fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.as_ref().expect("it is running").id()
    }

    pub(crate) fn ask<T: FromRedisValue>(&self, words: &str) -> T {
        let words: Vec<_> = words.split(' ').collect();
        let mut client = redis::Client::open(self.url()).unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut client).unwrap()
    }

    /// The number that follows `label` in the server's `INFO`, or 0.
    pub(crate) fn stat(&self, label: &str) -> u64 {
        let info: String = self.ask("INFO everything");
        let rest = info.split_once(label).map_or("0", |(_, rest)| rest);
        rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }
}

impl Server {
    /// A cluster's node that knows no other. It needs Redis 7.
    pub(crate) async fn node() -> Self {
        let bus = free_port().to_string();
        let flags =
            ["--cluster-enabled", "yes", "--cluster-node-timeout", "3000", "--cluster-port", &bus];
        Self::with_flags(&[&flags[..], &["--repl-diskless-sync-delay", "0", "--port"]].concat())
            .await
    }

    pub(crate) fn meet(&self, other: &Self) {
        let (_, bus): (String, u16) = other.ask::<Vec<_>>("CONFIG GET cluster-port").remove(0);
        self.ask(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", other.port))
    }

    pub(crate) async fn until_says(&self, command: &str, words: &str) {
        let says = async {
            while !self.ask::<String>(command).contains(words) {
                sleep(Duration::from_millis(20)).await;
            }
        };
        timeout(PATIENCE, says).await.unwrap_or_else(|_| panic!("`{command}` never has `{words}`"));
    }
}

/// Three nodes, each with a third of the slots.
pub(crate) async fn cluster() -> [Server; 3] {
    let nodes = [Server::node().await, Server::node().await, Server::node().await];
    for (place, node) in nodes.iter().enumerate() {
        let (first, end) = (place * 16384 / 3, (place + 1) * 16384 / 3);
        node.ask::<()>(&format!("CLUSTER ADDSLOTSRANGE {first} {}", end - 1));
        node.ask::<()>(&format!("CLUSTER SET-CONFIG-EPOCH {}", place + 1));
    }
    (0..3).for_each(|place| nodes[place].meet(&nodes[(place + 1) % 3]));
    for node in &nodes {
        node.until_says("CLUSTER INFO", "cluster_state:ok").await;
    }
    nodes
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

//! A `redis-server` of the test's own, on a free loopback port.

use std::net::TcpListener;
use std::process::{self, Child};
use std::time::Duration;
use std::{fs, io};

use tempfile::{TempDir, tempdir};
use tokio::time::sleep;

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
            server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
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

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

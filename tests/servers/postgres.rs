//! A PostgreSQL server, from the `PATH` or else from where Debian keeps it.

use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, io};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::{TempDir, tempdir};
use tokio::time::sleep;

use super::{children, free_port};

/// It does not run as root, so root runs it as `nobody`.
fn user() -> Option<u32> {
    geteuid().is_root().then_some(65534)
}

pub(crate) struct Server {
    dir: TempDir,
    pub(crate) port: u16,
    child: Option<Child>,
}

impl Server {
    pub(crate) async fn new() -> Self {
        Self::stopped().started().await
    }

    /// One with its files, which can still be changed.
    pub(crate) fn stopped() -> Self {
        let server = Self::empty();
        server.run("initdb", &["-D", ".", "-U", "game", "-A", "trust", "--no-sync", "--no-locale"]);
        server
    }

    /// A replica of the server that is reached at `port`.
    pub(crate) async fn replica(port: u16) -> Self {
        let (server, source) = (Self::empty(), format!("postgres://game@127.0.0.1:{port}"));
        server.run("pg_basebackup", &["-D", ".", "-d", &source, "-R", "-c", "fast", "--no-sync"]);
        server.started().await
    }

    fn empty() -> Self {
        let dir = tempdir().unwrap();
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o700)).unwrap();
        chown(&dir, user(), user()).unwrap();
        Self { dir, port: 0, child: None }
    }

    /// Writes a file that only the server can read.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.dir.path().join(name);
        fs::write(&path, contents).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&path, user(), user()).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let path = env::var_os("PATH").unwrap_or_default();
        let mut folders = env::split_paths(&path).chain(debian.map(|it| it.path().join("bin")));
        // The programs must be of one version, and the `PATH` may have links to only some.
        let initdb = folders.find_map(|it| it.join("initdb").canonicalize().ok());
        let mut command =
            Command::new(initdb.expect("these tests need PostgreSQL").with_file_name(program));
        command.current_dir(&self.dir).env_clear();
        user().inspect(|&user| _ = command.uid(user).gid(user));
        command
    }

    fn run(&self, program: &str, words: &[&str]) -> String {
        let output = self.command(program).args(words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(crate) async fn started(mut self) -> Self {
        // Someone else may take the port between our look and the server's start.
        for _ in 0..4 {
            self.port = free_port();
            if self.try_start().await.is_ok() {
                return self;
            }
        }
        self.try_start().await.map(|()| self).unwrap()
    }

    /// After a kill, its old processes may take a moment to be gone.
    pub(crate) async fn restart(&mut self) -> io::Result<()> {
        for _ in 0..50 {
            if self.try_start().await.is_ok() {
                return Ok(());
            }
            sleep(Duration::from_millis(100)).await;
        }
        self.try_start().await
    }

    /// Waits on the server's own log, so as never to talk to a stranger on its port.
    async fn try_start(&mut self) -> io::Result<()> {
        self.write("log", "");
        let log = self.dir.path().join("log");
        let mut command = self.command("postgres");
        command
            .args(["-D", ".", "-h", "127.0.0.1", "-p", &self.port.to_string(), "-k"])
            .arg(self.dir.path());
        command.args(["-c", "dynamic_shared_memory_type=mmap"]).stderr(fs::File::create(&log)?);
        let child = self.child.insert(command.spawn()?);
        while child.try_wait()?.is_none() {
            if fs::read_to_string(&log)?.contains("is ready to accept") {
                return Ok(());
            }
            sleep(Duration::from_millis(10)).await;
        }
        self.child = None;
        Err(io::Error::other(fs::read_to_string(&log)?))
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.as_ref().expect("it is running").id()
    }

    /// As a machine's death does, with no word to anyone.
    pub(crate) fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            signal(child.id(), Signal::STOP);
            children(child.id()).into_iter().for_each(|pid| signal(pid, Signal::KILL));
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    /// Runs statements over the server's own socket, as its superuser.
    pub(crate) fn ask(&self, sql: &str) -> String {
        let (dir, port) = (self.dir.path().to_str().unwrap(), self.port.to_string());
        self.run(
            "psql",
            &["-XqAt", "-h", dir, "-p", &port, "-U", "game", "-d", "postgres", "-c", sql],
        )
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://game@127.0.0.1:{}/postgres", self.port)
    }

    pub(crate) fn socket_url(&self) -> String {
        format!("postgres://game@/postgres?host={}&port={}", self.dir.path().display(), self.port)
    }
}

fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal);
}

impl Drop for Server {
    fn drop(&mut self) {
        // Unlike a kill, this has it give its shared memory back.
        if let Some(mut child) = self.child.take() {
            signal(child.id(), Signal::QUIT);
            let _ = child.wait();
        }
    }
}

//! The folder store under real signals and a real refusal to write.
//!
//! The other process is this binary, running the same test. It knows its part by being given a folder.

use std::env;
use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{self, Child, ChildStdout, Stdio};
use std::time::Duration;

use arborway::migration::store::{Command, FolderStore};
use arborway::migration::{Store, StoreError};
use tempfile::tempdir;
use tokio::time::sleep;

use super::folder::files;
use super::{HOUR, claim, dice, write, zone};

const ROOT: &str = "ARBORWAY_TEST_FOLDER";
const CHILD: u128 = 1;
const PARENT: u128 = 2;

struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(test: &str, root: &Path, shell_setup: &str) -> Self {
        let (_, module) = module_path!().split_once("::").unwrap();
        let mut child = process::Command::new("sh")
            .args(["-c", &format!("{shell_setup} exec \"$0\" \"$@\"")])
            .arg(env::current_exe().unwrap())
            .args([&format!("{module}::{test}"), "--exact", "--nocapture"])
            .env(ROOT, root)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, lines }
    }

    fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// The next serial that the child was told is durable.
    fn confirmed(&mut self) -> Option<u64> {
        self.lines.find_map(|line| line.unwrap().split_once("confirmed ")?.1.parse().ok())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn payload(serial: u64) -> Vec<u8> {
    vec![serial as u8; 256 << 10]
}

fn parents_store() -> Option<FolderStore> {
    env::var_os(ROOT).map(|root| FolderStore::open(root).unwrap())
}

async fn write_until_deposed(store: FolderStore) {
    store.apply(&zone(), &claim(CHILD, HOUR)).await.unwrap();
    for serial in 1.. {
        let state = store.apply(&zone(), &write(CHILD, 1, serial, &payload(serial))).await.unwrap();
        if !state.is_holder(CHILD.into()) {
            return;
        }
        println!("confirmed {serial}");
    }
}

#[tokio::test]
async fn a_frozen_or_killed_writer_blocks_nobody() {
    if let Some(store) = parents_store() {
        return write_until_deposed(store).await;
    }
    let mut roll = dice(1);
    for signal in ["STOP", "KILL"].repeat(12) {
        let root = tempdir().unwrap();
        let store = FolderStore::open(&root).unwrap();
        let mut writer = Process::start("a_frozen_or_killed_writer_blocks_nobody", root.path(), "");
        let first = writer.confirmed().unwrap();
        sleep(Duration::from_millis(roll(20))).await;
        writer.signal(signal);

        // Cutting its lease short stands for waiting an hour.
        let lapse = Command::Renew { owner: CHILD.into(), epoch: 1, ttl: Duration::ZERO };
        store.apply(&zone(), &lapse).await.unwrap();
        let taken = store.apply(&zone(), &claim(PARENT, HOUR)).await.unwrap();
        assert!(taken.is_lease(PARENT.into(), 2));
        let last = store.load(&zone()).await.unwrap().unwrap();
        assert_eq!(Some(last.stamp()), taken.saved_stamp());
        assert!(last.payload() == payload(last.frame()));

        if signal == "STOP" {
            writer.signal("CONT");
        }
        let confirmed = std::iter::from_fn(|| writer.confirmed()).last().unwrap_or(first);
        assert!(confirmed <= last.frame(), "a write was confirmed that the heir did not get");
        assert_eq!(writer.child.wait().unwrap().success(), signal == "STOP");
        assert_eq!(store.apply(&zone(), &Command::Inspect).await.unwrap(), taken);
        assert_eq!(store.load(&zone()).await.unwrap(), Some(last));
    }
}

async fn write_without_room(store: FolderStore) {
    let error = store.apply(&zone(), &write(CHILD, 1, 2, &payload(2))).await.unwrap_err();
    assert!(matches!(error, StoreError::Full { .. }), "{error}");
    let renew = Command::Renew { owner: CHILD.into(), epoch: 1, ttl: HOUR * 2 };
    assert!(store.apply(&zone(), &renew).await.unwrap().is_holder(CHILD.into()));
    store.apply(&zone(), &Command::Leave { owner: CHILD.into() }).await.unwrap();
}

#[tokio::test]
async fn a_full_disk_keeps_the_lease_and_the_checkpoint() {
    if let Some(store) = parents_store() {
        return write_without_room(store).await;
    }
    for blocks in [0, 16] {
        let root = tempdir().unwrap();
        let store = FolderStore::open(&root).unwrap();
        store.apply(&zone(), &claim(CHILD, HOUR)).await.unwrap();
        store.apply(&zone(), &write(CHILD, 1, 1, b"good")).await.unwrap();
        // A standby that lapses must not make the renewal need room.
        store.apply(&zone(), &claim(PARENT, Duration::ZERO)).await.unwrap();

        let limit = format!("trap '' XFSZ; ulimit -f {blocks};");
        let mut writer =
            Process::start("a_full_disk_keeps_the_lease_and_the_checkpoint", root.path(), &limit);
        assert!(writer.child.wait().unwrap().success());
        assert_eq!(store.apply(&zone(), &Command::Inspect).await.unwrap().holder, None);
        assert_eq!(store.load(&zone()).await.unwrap().unwrap().payload(), b"good");
        assert_eq!(files(root.path(), "checkpoint").len(), 1, "the half-written file is gone");
    }
}

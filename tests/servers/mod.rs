//! Servers of the tests' own. Each is on a free loopback port, and dies with its handle.
#![allow(dead_code, reason = "several test crates have it, and each uses a part")]

#[cfg(all(unix, feature = "postgres"))]
pub(crate) mod postgres;
pub(crate) mod redis;
pub(crate) mod relay;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;
use tokio::time::{sleep, timeout};

/// Only a hang should reach this, however busy the machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Tries `look` until it finds something.
pub(crate) async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let search = async {
        loop {
            if let Some(found) = look().await {
                return found;
            }
            sleep(Duration::from_millis(4)).await;
        }
    };
    timeout(PATIENCE, search).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// A number from the environment.
pub(crate) fn setting(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The processes that one has started, on Linux.
pub(crate) fn children(pid: u32) -> Vec<u32> {
    let listed = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    listed.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

/// Builds an example in the tests' own profile and target folder, which Cargo does not do for a named test.
pub(crate) fn build(root: &Path, example: &str, features: &str) -> PathBuf {
    let mut cargo = process::Command::new(env!("CARGO"));
    // Some build scripts watch what Cargo has set for this test, and would have their crates built again.
    let is_set_by_cargo =
        |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    env::vars()
        .map(|(name, _)| name)
        .filter(is_set_by_cargo)
        .for_each(|name| _ = cargo.env_remove(name));
    let build = cargo
        .args(["build", "--example", example, "--features", features])
        .args(["--message-format", "json-render-diagnostics"])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .current_dir(root)
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(build.status.success(), "`{example}` does not build");
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>();
    messages.find_map(|message| Some(message.ok()?["executable"].as_str()?.into())).unwrap()
}

/// Makes `NAME.pem` and `NAME.key`, signed by `authority` or else as an authority.
pub(crate) fn certify(dir: &Path, name: &str, authority: Option<&str>) {
    let mut words = format!(
        "req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN={name} -out {name}.pem -keyout {name}.key"
    );
    if let Some(authority) = authority {
        words += &format!(
            " -CA {authority}.pem -CAkey {authority}.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        );
    }
    let made = process::Command::new("openssl").args(words.split(' ')).current_dir(dir).output();
    let made = made.expect("these tests need openssl on the PATH");
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
}

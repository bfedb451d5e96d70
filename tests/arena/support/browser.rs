//! Headless Chromium, driven by its DevTools protocol. `CHROMIUM` names another program.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::{PATIENCE, eventually};

pub(crate) struct Browser {
    _child: Child,
    _profile: TempDir,
    port: u16,
    control: Page,
}

impl Browser {
    pub(crate) async fn start() -> Self {
        let profile = tempdir().unwrap();
        let child = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"])
            .args(["--disable-background-networking", "--disable-component-update"])
            .args(["--disable-sync", "--remote-debugging-port=0"])
            // It looks up no names, so a page that needs an outside asset fails.
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .expect("these tests need chromium on the PATH");
        let (port, path) = eventually("Chromium to start", async || {
            let text = fs::read_to_string(profile.path().join("DevToolsActivePort")).ok()?;
            let (port, path) = text.split_once('\n')?;
            Some((port.parse().ok()?, path.to_owned()))
        })
        .await;
        Self { _child: child, _profile: profile, port, control: Page::connect(port, &path).await }
    }

    /// Opens `url` in a new window of 1280 by 760.
    pub(crate) async fn open(&mut self, url: &str) -> Page {
        let window = json!({ "url": "about:blank", "newWindow": true });
        let target = self.control.call("Target.createTarget", window).await;
        let path = format!("/devtools/page/{}", target["targetId"].as_str().unwrap());
        let mut page = Page::connect(self.port, &path).await;
        let size = json!({ "width": 1280, "height": 760, "deviceScaleFactor": 1, "mobile": false });
        page.call("Emulation.setDeviceMetricsOverride", size).await;
        page.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await;
        page.call("Runtime.enable", json!({})).await;
        page.call("Page.navigate", json!({ "url": url })).await;
        page.until("location.protocol === 'http:' && document.readyState === 'complete'").await;
        page
    }
}

/// One window. An exception that its scripts do not catch fails the test at the next call.
pub(crate) struct Page {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    calls: u64,
}

impl Page {
    async fn connect(port: u16, path: &str) -> Self {
        let (socket, _) = connect_async(format!("ws://127.0.0.1:{port}{path}")).await.unwrap();
        Self { socket, calls: 0 }
    }

    /// Calls any method of the protocol.
    pub(crate) async fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let call = json!({ "id": self.calls, "method": method, "params": params });
        self.socket.send(Message::text(call.to_string())).await.unwrap();
        loop {
            let message = timeout(PATIENCE, self.socket.next()).await.unwrap().unwrap().unwrap();
            let mut message: Value = serde_json::from_slice(&message.into_data()).unwrap();
            assert!(message["method"] != "Runtime.exceptionThrown", "{message:#}");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message:#}");
                return message["result"].take();
            }
        }
    }

    /// The value of a JavaScript expression, in which `$` is `document.querySelector`.
    pub(crate) async fn eval(&mut self, script: &str) -> Value {
        let expression = format!("($ => ({script}))(selector => document.querySelector(selector))");
        let params =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", params).await;
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply:#}");
        reply["result"]["value"].take()
    }

    /// Waits until an expression is true.
    pub(crate) async fn until(&mut self, script: &str) {
        let test = format!("new Promise(go => setTimeout(go, 20)).then(() => Boolean({script}))");
        eventually(script, async || (self.eval(&test).await == true).then_some(())).await;
    }

    /// Clicks the middle of an element with the mouse, once it is there and enabled.
    pub(crate) async fn click(&mut self, selector: &str) {
        let element = format!("$({})", json!(selector));
        self.until(&format!("{element} && !{element}.disabled")).await;
        let rect = self.eval(&format!("{element}.getBoundingClientRect().toJSON()")).await;
        let middle = |from: &str, to: &str| {
            f64::midpoint(rect[from].as_f64().unwrap(), rect[to].as_f64().unwrap())
        };
        let (x, y) = (middle("left", "right"), middle("top", "bottom"));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event).await;
        }
    }

    /// Holds down the key of this `code`, such as `KeyD`, until an expression is true.
    pub(crate) async fn hold_until(&mut self, code: &str, script: &str) {
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "code": code })).await;
        self.until(script).await;
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "code": code })).await;
    }

    /// Saves a picture as `target/tmp/NAME.png`.
    pub(crate) async fn screenshot(&mut self, name: &str) -> PathBuf {
        let shot = self.call("Page.captureScreenshot", json!({ "format": "png" })).await;
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("png");
        fs::write(&path, BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap()).unwrap();
        path
    }
}

//! Headless Chromium, driven through ChromeDriver.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::api::HTTP;
use super::{Daemon, JsonExt, Reply, Value, command, eventually, free_port, json, scratch};

pub struct Browser {
    session: String,
    _driver: Daemon,
    dir: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let (port, dir) = (free_port(), scratch());
        let (log, mut sh) = (dir.path().join("log"), command("sh"));
        sh.env("TMPDIR", dir.path()).env("HOME", dir.path());
        let driver = Daemon::start(
            sh,
            &["chromedriver", &format!("--port={port}")],
            "TERM",
            &log,
            None,
        );
        let driver = driver.await_port(port, &log);
        // Over a pipe, Chromium ends when its driver does. The rule keeps it from resolving any other host.
        let mut arguments: Vec<&str> =
            "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
            --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage"
                .split(' ')
                .chain(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
                .collect();
        arguments.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({"args": arguments});
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}, "timeouts": {"implicit": 20_000, "script": 140_000}});
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            _driver: driver,
            dir,
        };
        let made = browser
            .post("", json!({"capabilities": {"alwaysMatch": wanted}}))
            .await;
        browser.session += &format!("/{}", made["sessionId"].text());
        let downloads = json!({"behavior": "allow", "downloadPath": browser.dir.path()});
        browser
            .devtools("Browser.setDownloadBehavior", downloads)
            .await;
        browser.resize(1280).await;
        browser
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        Reply::to(HTTP.post(format!("{}{path}", self.session)).json(&body))
            .await
            .ok()["value"]
            .take()
    }

    pub async fn open(&self, url: &str) {
        self.post("/url", json!({"url": url})).await;
    }

    async fn element(&self, selector: &str) -> String {
        let found = self
            .post(
                "/element",
                json!({"using": "css selector", "value": selector}),
            )
            .await;
        format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().text()
        )
    }

    pub async fn click(&self, selector: &str) {
        self.post(
            &format!("{}/click", self.element(selector).await),
            json!({}),
        )
        .await;
    }

    /// Types into an element, or only focuses it, and presses Enter.
    pub async fn enter(&self, selector: &str, text: &str) {
        self.post(
            &format!("{}/value", self.element(selector).await),
            json!({"text": format!("{text}\u{e007}")}),
        )
        .await;
    }

    pub async fn eval(&self, expression: &str) -> Value {
        let script = json!({"script": format!("return {expression}"), "args": []});
        let run = || {
            Reply::to(
                HTTP.post(format!("{}/execute/sync", self.session))
                    .json(&script),
            )
        };
        // A click returns before its navigation starts, which can then cut one script short.
        let first = run().await;
        if first.status == 200 {
            first
        } else {
            run().await
        }
        .ok()["value"]
            .take()
    }

    /// Waits for a page whose URL ends like this.
    pub async fn reaches(&self, end: &str) {
        let check = format!(
            "document.readyState == 'complete' && location.href.endsWith({})",
            json!(end)
        );
        eventually(end, async || {
            (self.eval(&check).await == true).then_some(())
        })
        .await;
    }

    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({})].map(node => node.textContent.trim())",
            json!(selector)
        );
        serde_json::from_value(self.eval(&all).await).unwrap()
    }

    pub async fn resize(&self, width: u32) {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size)
            .await;
    }

    pub async fn devtools(&self, command: &str, parameters: Value) {
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": command, "params": parameters}),
        )
        .await;
    }

    /// Runs a library in the page. The page's policy does not bind the driver.
    pub async fn load_script(&self, text: &str) {
        let loaded = self.post("/goog/cdp/execute", json!({"cmd": "Runtime.evaluate", "params": {"expression": format!("{text}\n;true")}})).await;
        assert_eq!(loaded["result"]["value"], true, "{loaded}");
    }

    /// Saves the top of the page, down to `most` pixels.
    pub async fn screenshot(&self, path: &str, most: u32) {
        let clip = self.eval(&format!("{{x: 0, y: 0, scale: 1, width: innerWidth, height: Math.min({most}, document.documentElement.scrollHeight)}}")).await;
        let asked = json!({"cmd": "Page.captureScreenshot", "params": {"clip": clip, "captureBeyondViewport": true}});
        let taken = self.post("/goog/cdp/execute", asked).await;
        std::fs::write(path, BASE64_STANDARD.decode(taken["data"].text()).unwrap()).unwrap();
    }

    pub async fn downloaded(&self, name: &str) -> String {
        let path: PathBuf = self.dir.path().join(name);
        eventually(name, async || {
            std::fs::read_to_string(&path)
                .ok()
                .filter(|text| !text.is_empty())
        })
        .await
    }

    /// What the console has shown since the last call, breaches of the content security policy included.
    pub async fn console(&self) -> Vec<String> {
        self.post("/se/log", json!({"type": "browser"}))
            .await
            .each("message")
            .into_iter()
            .map(str::to_owned)
            .collect()
    }
}

impl Drop for Browser {
    /// Chromium writes its profile as it ends, so it must be gone before its folder is removed.
    fn drop(&mut self) {
        let _ = command("curl")
            .args(["--max-time", "30", "--request", "DELETE", &self.session])
            .output();
    }
}

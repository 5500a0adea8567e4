//! The real binary, serving.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use super::{Api, Ground, Value, command, eventually};

const ADMIN_TOKEN: &str = "the-admin-token-of-the-tests";

pub struct Server {
    pub api: Api,
    child: Child,
    log: PathBuf,
}

impl Deref for Server {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Server {
    /// An empty value unsets a variable.
    pub fn command(ground: &Ground, env: &[(&str, &str)]) -> Command {
        let config = ground
            .dir
            .path()
            .join(format!("{}.toml", uuid::Uuid::new_v4()));
        std::fs::write(&config, &ground.config).unwrap();
        let mut serve = command(env!("CARGO_BIN_EXE_ensured"));
        serve
            .arg("serve")
            .env("ENSURED_CONFIG", config)
            .env("ENSURED_DATA_DIR", ground.dir.path().join("data"))
            .envs([
                ("DATABASE_URL", ground.db.url.as_str()),
                ("AWS_ENDPOINT_URL", &ground.aws.url),
                ("ENSURED_ADMIN_TOKEN", ADMIN_TOKEN),
                ("ENSURED_LISTEN", "127.0.0.1:0"),
                ("ENSURED_AWS_PATIENCE", "3s"),
                // So that a slow machine is not taken for an AWS that is down.
                ("ENSURED_FALLBACK_AFTER", "1m"),
                // So that the number of looks does not depend on the machine's speed.
                ("ENSURED_MAX_AGE", "60s"),
                // Tests run the reconciler themselves.
                ("ENSURED_RECONCILE_INTERVAL", "1h"),
            ]);
        for (name, value) in env {
            if value.is_empty() {
                serve.env_remove(name)
            } else {
                serve.env(name, value)
            };
        }
        serve
    }

    pub async fn start(ground: &Ground, env: &[(&str, &str)]) -> Self {
        Self::of(Self::command(ground, env), ground).await
    }

    pub async fn of(mut serve: Command, ground: &Ground) -> Self {
        let log = ground
            .dir
            .path()
            .join(format!("{}.log", uuid::Uuid::new_v4()));
        let child = serve
            .stderr(std::fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self {
            api: Api::new("", ADMIN_TOKEN),
            child,
            log,
        };
        server.api.url = eventually("the server", async || {
            assert!(
                server.child.try_wait().unwrap().is_none(),
                "the server stopped: {}",
                server.log()
            );
            let lines = server.log();
            lines.lines().find_map(|line| {
                Some(
                    serde_json::from_str::<Value>(line).ok()?["url"]
                        .as_str()?
                        .to_owned(),
                )
            })
        })
        .await;
        server
    }

    /// Runs a server that must fail to start, and gives what it said.
    pub async fn refuses_to_start(ground: &Ground, env: &[(&str, &str)]) -> String {
        super::run(Self::command(ground, env)).await.exits(1).stderr
    }

    pub async fn gets_ready(&self) {
        eventually("/readyz", async || {
            (self.get("/readyz").await.status == 200).then_some(())
        })
        .await;
    }

    pub async fn has_waiters(&self, count: usize) {
        eventually("waiters", async || {
            (self.metric("ensured_waiters").await == count as f64).then_some(())
        })
        .await;
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub async fn logs(&self, words: &str) {
        eventually(words, async || self.log().contains(words).then_some(())).await;
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub async fn until_stopped(&self) {
        let flags = WaitPidFlag::WSTOPPED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        let is_stopped = |status: &WaitStatus| matches!(status, WaitStatus::Stopped(..));
        super::eventually("the stop", async || {
            waitid(Id::Pid(self.pid()), flags).ok().filter(is_stopped)
        })
        .await;
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    /// Sends the signal and gives the exit code, if it was not the signal that ended it.
    pub async fn stop(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        eventually("the server to end", async || self.child.try_wait().unwrap())
            .await
            .code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(&self.log).unwrap_or_default();
            eprintln!(
                "the end of a server's log:\n{}",
                log.lines().rev().take(6).collect::<Vec<_>>().join("\n")
            );
        }
    }
}

//! A second emulator of AWS, for calls that moto lacks.

use tempfile::TempDir;

use super::api::HTTP;
use super::call::Call;
use super::{Daemon, Reply, Value, command, free_port, scratch};

pub struct Ministack {
    pub url: String,
    _daemon: Daemon,
    _dir: TempDir,
}

impl Ministack {
    pub fn start() -> Self {
        let (dir, port, mut sh) = (scratch(), free_port(), command("sh"));
        let log = dir.path().join("log");
        // It would listen on every interface, and use a Docker that it finds.
        sh.envs([
            ("BIND_HOST", "127.0.0.1"),
            ("SFTP_ENABLED", "0"),
            ("IOT_MTLS_ENABLED", "0"),
        ])
        .env("GATEWAY_PORT", port.to_string())
        .env(
            "DOCKER_HOST",
            format!("unix://{}/no-docker", dir.path().display()),
        )
        .env("TMPDIR", dir.path());
        Self {
            url: format!("http://127.0.0.1:{port}"),
            _daemon: Daemon::start(sh, &["ministack"], "KILL", &log, None).await_port(port, &log),
            _dir: dir,
        }
    }

    pub async fn eks(&self, path: &str) -> Value {
        let request = HTTP.get(format!("{}{path}", self.url));
        Reply::to(request.headers(Call::signature("testing", "eks")))
            .await
            .ok()
    }
}

//! Child processes that cannot reach a real account, and that do not outlive the tests.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use super::REPOSITORY;

/// In place of the system's, which no test needs and a debug build is slow to read at each start.
static ONE_AUTHORITY: LazyLock<&str> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/authority.pem");
    let made = rcgen::generate_simple_self_signed(["unused.invalid".to_owned()]).unwrap();
    super::mirror::put(Path::new(path), &made.cert.pem());
    path
});

/// A command with a clean environment, the installed tools on PATH, and AWS at a closed loopback port.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null());
    command.envs(
        ["HOME", "LANG", "PYENV_ROOT", "PYENV_VERSION"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    command.env(
        "PATH",
        format!("{REPOSITORY}/.tools/bin:{}", std::env::var("PATH").unwrap()),
    );
    command.env("TF_CLI_CONFIG_FILE", &*super::mirror::SETTINGS_FILE);
    // Terraform and its providers are short-lived, and would spend a quarter of that collecting garbage.
    command.env("GOGC", "400");
    // The `aws` provider would log ten thousand lines at each start, for Terraform to read and drop.
    command.envs(["TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_HELPER_SCHEMA"].map(|name| (name, "off")));
    command.env("SSL_CERT_FILE", *ONE_AUTHORITY);
    command.envs([
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("CHECKPOINT_DISABLE", "1"),
        ("AWS_ACCESS_KEY_ID", "testing"),
        ("AWS_SECRET_ACCESS_KEY", "testing"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:1"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ]);
    command
}

/// The Python for which `scripts/test` has installed `package`.
pub fn python_with(package: &str) -> String {
    format!("{REPOSITORY}/.tools/python/{package}/bin/python3")
}

/// Each is given once, and lies below the range that the system hands out, so it stays free across a restart.
pub fn free_port() -> u16 {
    static GIVEN: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 100) as u16 * 200;
    std::iter::repeat_with(|| first + GIVEN.fetch_add(1, Ordering::Relaxed))
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub async fn run(command: Command) -> Ran {
    let program = command.get_program().to_owned();
    let output = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .output()
        .await;
    let output = output.unwrap_or_else(|error| {
        panic!("cannot run {program:?} ({error}); scripts/test installs it")
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Ran {
    /// Both streams on one line, as Terraform wraps its messages.
    pub fn said(&self) -> String {
        format!("{} {}", self.stdout, self.stderr)
            .replace('│', " ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }
}

/// A server under a shell that stops it when this process closes the pipe, by dropping or by dying.
pub struct Daemon(Child);

impl Daemon {
    /// `sh` is a [`command`] for `sh`. The server's own `folder`, if any, is removed after it.
    pub fn start(
        mut sh: Command,
        arguments: &[&str],
        signal: &str,
        log: &Path,
        folder: Option<&Path>,
    ) -> Self {
        let script = r#""$@" </dev/null & server=$!; read -r _; kill -s "$SIGNAL" $server; wait $server; [ -z "$FOLDER" ] || rm -rf "$FOLDER""#;
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(log)
            .unwrap();
        sh.args(["-c", script, "sh"])
            .args(arguments)
            .env("SIGNAL", signal)
            .env("FOLDER", folder.unwrap_or(Path::new("")));
        std::os::unix::process::CommandExt::process_group(&mut sh, 0);
        Self(
            sh.stdin(Stdio::piped())
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    /// For a server that is never dropped: it ends, and its `folder` goes, when the tests do.
    pub fn guarding(server: impl std::fmt::Display, folder: &Path) -> Self {
        let mut sh = command("sh");
        sh.args([
            "-c",
            r#"read -r _; kill -s KILL "$1"; rm -rf "$2""#,
            "sh",
            &server.to_string(),
        ])
        .arg(folder);
        Self(sh.stdin(Stdio::piped()).spawn().unwrap())
    }

    /// Blocks until the port is open.
    pub fn await_port(self, port: u16, log: &Path) -> Self {
        for _ in 0..2400 {
            if std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return self;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!(
            "a server did not start; scripts/test installs them all: {}",
            std::fs::read_to_string(log).unwrap()
        );
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}

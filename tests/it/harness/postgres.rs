//! Postgres for the tests: one shared cluster, and others for the tests that stop theirs.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use nix::unistd::{User, geteuid};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::{Daemon, command, eventually, free_port, scratch};

pub struct Cluster {
    pub port: u16,
    dir: PathBuf,
    durable: bool,
    daemon: Option<Daemon>,
}

pub struct Database {
    pub url: String,
}

fn unprivileged() -> Option<User> {
    geteuid()
        .is_root()
        .then(|| User::from_name("nobody").unwrap().unwrap())
}

impl Cluster {
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(|| Self::new(false))
    }

    pub fn new(durable: bool) -> Self {
        let mut cluster = Self {
            port: free_port(),
            dir: scratch().keep(),
            durable,
            daemon: None,
        };
        if let Some(user) = unprivileged() {
            nix::unistd::chown(&cluster.dir, Some(user.uid), Some(user.gid)).unwrap();
        }
        let made = cluster
            .command("initdb")
            .args([
                "-D",
                "data",
                "-U",
                "test",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-sync",
            ])
            .output();
        let made = made.expect("initdb is missing; scripts/test installs it");
        assert!(
            made.status.success(),
            "{}",
            String::from_utf8_lossy(&made.stderr)
        );
        cluster.start();
        cluster
    }

    fn command(&self, program: &str) -> Command {
        let mut command = command(program);
        if let Some(user) = unprivileged() {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command.current_dir(&self.dir).env("LC_ALL", "C");
        command
    }

    pub fn start(&mut self) {
        let (port, fsync, log) = (
            self.port.to_string(),
            format!("--fsync={}", self.durable),
            self.dir.join("log"),
        );
        let arguments = [
            "postgres",
            "-D",
            "data",
            "-p",
            &port,
            "-h",
            "127.0.0.1",
            "-k",
            "",
            "-N",
            "400",
            &fsync,
            // It would visit each finished test's database once a minute.
            "--autovacuum=off",
        ];
        // A durable cluster is started again, so its folder must outlive the server.
        let folder = (!self.durable).then_some(self.dir.as_path());
        self.daemon = Some(
            Daemon::start(self.command("sh"), &arguments, "QUIT", &log, folder)
                .await_port(self.port, &log),
        );
    }

    /// With no checkpoint and no goodbye, so that the next start must recover.
    pub fn crash(&mut self) {
        self.daemon = None;
    }

    pub async fn database(&self) -> Database {
        let base = format!("postgres://test@127.0.0.1:{}", self.port);
        let mut admin = eventually("Postgres", async || {
            PgConnection::connect(&format!("{base}/postgres"))
                .await
                .ok()
        })
        .await;
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        sqlx::raw_sql(AssertSqlSafe(format!(
            "create database {name} template template0"
        )))
        .execute(&mut admin)
        .await
        .unwrap();
        Database {
            url: format!("{base}/{name}"),
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
        let _ = std::fs::remove_dir_all(&self.dir);
    }
}

/// Every test ends with an audit of the counters that it has left.
impl Drop for Database {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let mut audit = command(env!("CARGO_BIN_EXE_ensured"));
        let ran = audit
            .arg("audit")
            .env("DATABASE_URL", &self.url)
            .output()
            .unwrap();
        let said = [ran.stdout, ran.stderr].concat();
        // 3 is a database that no server has used.
        assert!(
            matches!(ran.status.code(), Some(0 | 3)),
            "the audit failed: {}",
            String::from_utf8_lossy(&said)
        );
    }
}

impl Database {
    /// Gives the URL that leads through it.
    pub fn behind_pgbouncer(&self, pool_mode: &str) -> (Daemon, String) {
        let (mut url, port, dir) = (
            url::Url::parse(&self.url).unwrap(),
            free_port(),
            scratch().keep(),
        );
        let (users, settings, log) = (
            dir.join("users"),
            dir.join("pgbouncer.ini"),
            dir.join("log"),
        );
        std::fs::write(&users, "\"test\" \"\"").unwrap();
        let text = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
unix_socket_dir =\nauth_type = trust\nauth_file = {}\npool_mode = {pool_mode}\n",
            url.port().unwrap(),
            users.display()
        );
        std::fs::write(&settings, text).unwrap();
        let mut arguments = vec!["pgbouncer", settings.to_str().unwrap()];
        arguments.extend(unprivileged().map(|_| "--user=nobody"));
        url.set_port(Some(port)).unwrap();
        (
            Daemon::start(command("sh"), &arguments, "TERM", &log, Some(&dir))
                .await_port(port, &log),
            url.into(),
        )
    }

    pub async fn try_execute(&self, sql: &str) -> sqlx::Result<()> {
        sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut PgConnection::connect(&self.url).await?)
            .await
            .map(drop)
    }

    pub async fn execute(&self, sql: &str) {
        self.try_execute(sql).await.unwrap();
    }

    /// Makes a loaded dump look like an upgrade in place. A restore would pause deletions.
    pub async fn pass_for_the_original(&self) {
        self.execute("update registry set fingerprint = database_fingerprint()")
            .await;
    }

    /// The number of rows in `from`, which may go on with a `where`.
    pub async fn count(&self, from: &str) -> i64 {
        count_at(&self.url, from).await
    }
}

pub async fn count_at(url: &str, from: &str) -> i64 {
    let query = sqlx::query_scalar(AssertSqlSafe(format!("select count(*) from {from}")));
    query
        .fetch_one(&mut PgConnection::connect(url).await.unwrap())
        .await
        .unwrap()
}

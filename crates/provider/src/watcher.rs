//! Telling the registry when the tool's run ends, which is when released entries come off.
//!
//! The tool stops each provider as soon as that one's own blocks are done, and an alias may have its turn much
//! later. So a process of its own waits for the tool itself.

use std::time::Duration;

use anyhow::Result;
use ensured_client::wire::RunBody;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use crate::AwsIdentity;
use crate::registry::{Connection, Registry};

const VARIABLE: &str = "ENSURED_WATCHED_RUN";
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// The registry waits for 45 seconds.
const SPEAK_EVERY: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Watched {
    run: String,
    tool: u32,
    connection: Connection,
}

/// Without a watcher, as on Windows or after a failure here, the run counts as ended after the registry's 45 seconds.
pub fn start(run: &str, connection: &Connection) {
    #[cfg(unix)]
    {
        use std::os::unix::process::{CommandExt, parent_id};
        use std::process::{Command, Stdio};

        let watched = Watched {
            run: run.to_owned(),
            tool: parent_id(),
            connection: connection.clone(),
        };
        let _ = std::env::current_exe().and_then(|own| {
            Command::new(own)
                .env(VARIABLE, serde_json::to_string(&watched)?)
                .process_group(0)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
        });
    }
    #[cfg(not(unix))]
    let _ = (run, connection);
}

/// What this process was started to watch, if it was.
pub fn asked() -> Option<Watched> {
    serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
}

fn is_running(process: u32) -> bool {
    #[cfg(unix)]
    return nix::sys::signal::kill(nix::unistd::Pid::from_raw(process as i32), None).is_ok();
    #[cfg(not(unix))]
    return process == std::process::id();
}

pub async fn watch(watched: Watched, aws: Option<AwsIdentity>) -> Result<()> {
    let registry = Registry::connect(watched.connection, aws, Default::default())?;
    let say = async |has_ended| {
        let body = &RunBody {
            run: watched.run.clone(),
            has_ended,
        };
        let _ = timeout(
            SPEAK_EVERY,
            registry.call(|client| async move { client.run(body).await }),
        )
        .await;
    };
    let speaking = async {
        loop {
            sleep(SPEAK_EVERY).await;
            say(false).await;
        }
    };
    let waiting = async {
        while is_running(watched.tool) {
            sleep(LOOK_EVERY).await;
        }
    };
    tokio::select! { () = waiting => {}, () = speaking => {} }
    say(true).await;
    Ok(())
}

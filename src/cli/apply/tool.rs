//! Running Terraform or OpenTofu, and stopping it as one Ctrl-C would.

use std::io::Write;
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use tokio::process::Command;
use tokio::sync::watch;

use crate::cli::client::Exit;

const INTERRUPTED: u8 = 130;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Program {
    Terraform,
    #[value(alias = "opentofu")]
    Tofu,
}

pub struct Tool {
    pub program: Program,
    /// Changes with each signal.
    signals: watch::Receiver<usize>,
}

#[cfg(unix)]
fn count_signals(count: watch::Sender<usize>) -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let (mut signals, count) = (signal(kind)?, count.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                count.send_modify(|it| *it += 1);
            }
        });
    }
    Ok(())
}

/// There, the console tells the tool itself.
#[cfg(not(unix))]
fn count_signals(count: watch::Sender<usize>) -> Result<()> {
    tokio::spawn(async move {
        while tokio::signal::ctrl_c().await.is_ok() {
            count.send_modify(|it| *it += 1);
        }
    });
    Ok(())
}

fn interrupt(group: Option<u32>) {
    #[cfg(unix)]
    if let Some(group) = group {
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(group as i32),
            nix::sys::signal::SIGINT,
        );
    }
    #[cfg(not(unix))]
    let _ = group;
}

fn interrupted() -> anyhow::Error {
    Exit::with(INTERRUPTED, "interrupted. Run this again to go on")
}

impl Tool {
    pub fn new(program: Program) -> Result<Self> {
        let (count, signals) = watch::channel(0);
        count_signals(count)?;
        Ok(Self { program, signals })
    }

    fn name(&self) -> &'static str {
        match self.program {
            Program::Terraform => "terraform",
            Program::Tofu => "tofu",
        }
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut signals = self.signals.clone();
        tokio::select! {
            biased;
            _ = signals.wait_for(|count| *count > 0) => Err(interrupted()),
            outcome = work => outcome,
        }
    }

    /// With `is_held_back`, what it prints is kept for [`pass_on`].
    pub async fn run(&self, arguments: &[String], is_held_back: bool) -> Result<Output> {
        let mut signals = self.signals.clone();
        if *signals.borrow_and_update() > 0 {
            return Err(interrupted());
        }
        let mut command = Command::new(self.name());
        // Its advice on what to run next would skip the later stages.
        command
            .args(arguments)
            .stdin(Stdio::null())
            .env("TF_IN_AUTOMATION", "1");
        if is_held_back {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        // A terminal's Ctrl-C would otherwise reach it twice, and it then ends without saving the state.
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn().with_context(|| {
            format!(
                "cannot run {}. Install it, or choose the other with --tool",
                self.name()
            )
        })?;
        let (group, mut ending) = (child.id(), std::pin::pin!(child.wait_with_output()));
        let ended = loop {
            tokio::select! {
                ended = &mut ending => break ended?,
                Ok(()) = signals.changed() => interrupt(group),
            }
        };
        if *signals.borrow() == 0 {
            return Ok(ended);
        }
        std::io::stderr().write_all(&ended.stderr)?;
        Err(interrupted())
    }

    /// With the tool's own exit status.
    pub fn failure(&self, command: &str, ended: &Output) -> anyhow::Error {
        let code = ended.status.code().and_then(|it| it.try_into().ok());
        Exit::with(
            code.unwrap_or(1),
            format!("`{} {command}` has failed", self.name()),
        )
    }

    /// What a command prints that must succeed.
    pub async fn read(&self, arguments: &[String]) -> Result<Vec<u8>> {
        let ended = self.run(arguments, true).await?;
        if ended.status.success() {
            return Ok(ended.stdout);
        }
        pass_on(&ended)?;
        Err(self.failure(&arguments[0], &ended))
    }
}

pub fn pass_on(ended: &Output) -> Result<()> {
    std::io::stdout().write_all(&ended.stdout)?;
    Ok(std::io::stderr().write_all(&ended.stderr)?)
}

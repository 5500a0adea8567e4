//! AWS in memory where it takes its time, as seen through a driver that looks before each step.

use std::collections::BTreeSet;

use super::World;
use super::cloud::Packet;
use crate::base::error::{Code, Error, Result};
use crate::model::change::Change;

#[derive(Clone, Hash)]
pub enum Task {
    Create,
    Write(Packet),
    Delete,
}

#[derive(Clone, Default, Hash)]
pub struct Slow {
    pub task: Option<Task>,
    /// The last task has failed, which its driver learns if it still has its token.
    has_failed: bool,
    /// The fields with a successor that has failed. No read shows it, and the next write takes it away.
    pub left_over: BTreeSet<String>,
    /// A write was tried while AWS was at work on another.
    pub has_collided: bool,
}

/// The token of a write that has begun a task, and not only waited for one.
const BEGUN: &str = "begun";

fn at_work(token: &str) -> Result<()> {
    Err(Error {
        token: Some(token.into()),
        ..Code::InProgress.because("AWS is at work.")
    })
}

fn failed() -> Result<()> {
    Err(Code::CloudRefused.because("AWS has given up."))
}

impl World {
    pub fn taking_time(mut self) -> Self {
        self.slow = Some(Slow::default());
        self
    }

    pub fn task(&self) -> Option<&Task> {
        self.slow.as_ref()?.task.as_ref()
    }

    pub(super) fn begin_create(&mut self) {
        if let Some((slow, object)) = self.slow.as_mut().zip(self.cloud.as_mut()) {
            (slow.task, slow.has_failed, object.not_ready) = (Some(Task::Create), false, true);
        }
    }

    pub(super) fn check_made(&self) -> Result<()> {
        match (self.task(), &self.cloud) {
            (Some(Task::Create), _) => at_work(""),
            (_, Some(object)) if !object.not_ready || self.slow.is_none() => Ok(()),
            _ => failed(),
        }
    }

    /// What comes or goes shows so from the start. What is replaced shows as it was until the end.
    pub(super) fn write_slowly(&mut self, mut packet: Packet, token: Option<&str>) -> Result<()> {
        let (schema, Change { field, to, .. }) = (self.kind.schema(), packet.changes[0].clone());
        let shown = self.holds(&field).clone();
        let slow = self.slow.as_mut().unwrap();
        if let Some(task) = &slow.task {
            slow.has_collided |= !matches!(task, Task::Write(own) if own.changes[0].field == field);
            return at_work(token.unwrap_or_default());
        }
        if std::mem::take(&mut slow.has_failed) && token == Some(BEGUN) {
            return failed();
        }
        if !slow.left_over.remove(&*field) && schema.same(&field, &shown, &to) {
            return Ok(());
        }
        packet.changes[0].from = shown.clone();
        slow.task = Some(Task::Write(packet.clone()));
        if shown.is_null() || to.is_null() {
            self.receive(&packet)?;
        }
        at_work(BEGUN)
    }

    pub(super) fn delete_slowly(&mut self) -> Result<()> {
        let Some((slow, object)) = self.slow.as_mut().zip(self.cloud.as_mut()) else {
            return Ok(());
        };
        if slow.task.is_none() {
            (slow.task, object.not_ready) = (Some(Task::Delete), true);
        }
        at_work("")
    }

    /// AWS ends what it is at work on. A delete of the whole object always ends well.
    pub fn end_task(&mut self, succeeds: bool) -> &mut Self {
        let Some(slow) = &mut self.slow else {
            return self;
        };
        let Some(task) = slow.task.take() else {
            return self;
        };
        slow.has_failed = !succeeds;
        match task {
            Task::Create => self
                .cloud
                .iter_mut()
                .for_each(|it| it.not_ready = !succeeds),
            Task::Delete => self.cloud = None,
            Task::Write(packet) if succeeds => _ = self.receive(&packet),
            Task::Write(packet) => {
                let Change { field, from, to } = packet.changes[0].clone();
                if from.is_null() || to.is_null() {
                    let mut broken = if from.is_null() { to } else { from };
                    broken["status"] = "FAILED".into();
                    self.set_by_hand(&field, broken);
                } else {
                    slow.left_over.insert(field.to_string());
                }
            }
        }
        self
    }

    /// AWS and the reconciler take turns until neither has more to do.
    pub fn settle(&mut self) -> &mut Self {
        for _ in 0..12 {
            let _ = self.end_task(true).reconcile();
            let is_idle =
                |it: &crate::records::record::Record| it.journal.is_idle() && it.proposal.is_none();
            if self.task().is_none() && self.record.as_ref().is_none_or(is_idle) {
                break;
            }
        }
        self
    }
}

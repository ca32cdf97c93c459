//! The time and memory of other processes, read from `/proc`.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::Result;

const POLL: Duration = Duration::from_millis(5);
/// Linux reports CPU time in these units, whatever its own clock.
const TICKS_PER_SECOND: f64 = 100.;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub wall_seconds: f64,
    /// User and system time, over all threads and child processes.
    pub cpu_seconds: f64,
    /// The most anonymous memory seen, which leaves out mapped files.
    pub peak_bytes: u64,
}

impl Usage {
    /// Of this step followed by `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            wall_seconds: self.wall_seconds + next.wall_seconds,
            cpu_seconds: self.cpu_seconds + next.cpu_seconds,
            peak_bytes: self.peak_bytes.max(next.peak_bytes),
        }
    }
}

/// A process being measured. Dropping it kills it.
pub struct Process {
    child: Child,
    description: String,
    log: PathBuf,
    started: Instant,
    peak_bytes: u64,
}

impl Process {
    /// Both of its output streams go to `log`.
    pub fn start(command: &mut Command, log: &Path) -> Result<Self> {
        let (description, file, started) =
            (format!("{command:?}"), File::create(log)?, Instant::now());
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        let child = child.map_err(|error| format!("cannot start {description}: {error}"))?;
        Ok(Self { child, description, log: log.to_owned(), started, peak_bytes: 0 })
    }

    /// Its usage so far, and whether it has ended. Memory is sampled at these calls only.
    pub fn poll(&mut self) -> Result<(Usage, bool)> {
        self.peak_bytes = self.peak_bytes.max(anonymous_bytes(self.child.id()));
        // An ended process keeps this file until it is waited for. Fields count from the state, after the name.
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let fields: Vec<_> =
            stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
        let ticks =
            fields[11..15].iter().map(|field| Ok(field.parse::<f64>()?)).sum::<Result<f64>>()?;
        let wall_seconds = self.started.elapsed().as_secs_f64();
        let usage = Usage {
            wall_seconds,
            cpu_seconds: ticks / TICKS_PER_SECOND,
            peak_bytes: self.peak_bytes,
        };
        Ok((usage, fields[0] == "Z"))
    }

    /// Waits for it to succeed.
    pub fn finish(mut self) -> Result<Usage> {
        let usage = loop {
            match self.poll()? {
                (usage, true) => break usage,
                _ => thread::sleep(POLL),
            }
        };
        let status = self.child.wait()?;
        if status.success() {
            return Ok(usage);
        }
        let log = fs::read(&self.log)?;
        let end = String::from_utf8_lossy(&log[log.len().saturating_sub(1000)..]);
        Err(format!("{} ended with {status}:\n{end}", self.description).into())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Children count too: Debian's `plink2` is a script that starts the real one.
fn anonymous_bytes(process: u32) -> u64 {
    let read =
        |name: &str| fs::read_to_string(format!("/proc/{process}/{name}")).unwrap_or_default();
    let status = read("status");
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse().ok());
    let children = read(&format!("task/{process}/children"));
    kib.unwrap_or(0) * 1024
        + children.split_whitespace().flat_map(str::parse).map(anonymous_bytes).sum::<u64>()
}

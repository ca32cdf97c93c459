//! A command that runs in the background while a test watches its log.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Dropping it kills it.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
    log: String,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stderr.try_for_each(|line| sender.send(line)));
        Self { child, lines, log: String::new() }
    }

    /// The next line of standard error, or `None` once the process has ended.
    pub fn next_line(&mut self, patience: Duration) -> Option<String> {
        let line = self.lines.recv_timeout(patience).ok()?;
        self.log += &format!("{line}\n");
        Some(line)
    }

    /// Reads on to a line that holds `text`.
    #[track_caller]
    pub fn await_line(&mut self, text: &str) {
        while !self.next_line(PATIENCE).expect(text).contains(text) {}
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for the end, and returns the whole log.
    #[track_caller]
    pub fn exits_with(&mut self, code: i32) -> String {
        while self.next_line(PATIENCE).is_some() {}
        eventually(|| self.has_ended());
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
        self.log.clone()
    }

    /// Sends SIGTERM, which must end a service cleanly.
    #[track_caller]
    pub fn stop(&mut self) -> String {
        self.signal("TERM");
        self.exits_with(0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            while self.next_line(Duration::from_secs(1)).is_some() {}
            let lines: Vec<_> = self.log.lines().collect();
            eprintln!(
                "--- the end of a log\n{}",
                lines[lines.len().saturating_sub(25)..].join("\n")
            );
        }
    }
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

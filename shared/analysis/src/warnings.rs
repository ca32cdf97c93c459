//! Keeps an analysis's warnings for its summary and report.

use std::sync::Mutex;

use fineloci_tasks::{Progress, lock};

/// Passes everything on, and each warning only once.
pub struct Warnings<'a> {
    progress: &'a dyn Progress,
    lines: Mutex<Vec<String>>,
}

impl<'a> Warnings<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, lines: Mutex::default() }
    }

    /// Adds those that the user has had already.
    pub fn recall(&self, earlier: &[String]) {
        lock(&self.lines).extend_from_slice(earlier);
    }

    pub fn lines(&self) -> Vec<String> {
        lock(&self.lines).clone()
    }
}

impl Progress for Warnings<'_> {
    fn begin(&self, step: &str, tasks: Option<usize>) {
        self.progress.begin(step, tasks);
    }

    fn end(&self) {
        self.progress.end();
    }

    fn advance(&self) {
        self.progress.advance();
    }

    fn note(&self, line: &str) {
        self.progress.note(line);
    }

    fn detail(&self, line: &str) {
        self.progress.detail(line);
    }

    fn warn(&self, line: &str) {
        let mut lines = lock(&self.lines);
        if !lines.iter().any(|earlier| earlier == line) {
            lines.push(line.to_owned());
            self.progress.warn(line);
        }
    }
}

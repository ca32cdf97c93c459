//! How work is reported.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::lock;

/// Hears how an analysis is going. Text holds counts of people, never their IDs or traits.
pub trait Progress: Sync {
    /// A step begins, and the last one ends. `tasks` is its length, where that is known.
    fn begin(&self, _step: &str, _tasks: Option<usize>) {}
    /// The last step ends, and none begins yet.
    fn end(&self) {}
    /// One task of the current step is done.
    fn advance(&self) {}
    /// What was read, or assumed of it.
    fn note(&self, _line: &str) {}
    /// How the analysis went about it, which few users need.
    fn detail(&self, _line: &str) {}
    fn warn(&self, _line: &str) {}
}

/// For work whose messages the user has had already, or does not need.
pub struct Silence;

impl Progress for Silence {}

/// Keeps the lines of work that runs beside other work, so that they can be told together. It drops the steps.
#[derive(Default, Serialize, Deserialize)]
pub struct Transcript(Mutex<Vec<Line>>);

#[derive(Serialize, Deserialize)]
enum Line {
    Note(String),
    Detail(String),
    Warning(String),
}

impl Transcript {
    /// Passes its lines on, and forgets them.
    pub fn tell(&self, progress: &dyn Progress) {
        for line in lock(&self.0).drain(..) {
            match line {
                Line::Note(line) => progress.note(&line),
                Line::Detail(line) => progress.detail(&line),
                Line::Warning(line) => progress.warn(&line),
            }
        }
    }
}

impl Progress for Transcript {
    fn note(&self, line: &str) {
        lock(&self.0).push(Line::Note(line.to_owned()));
    }

    fn detail(&self, line: &str) {
        lock(&self.0).push(Line::Detail(line.to_owned()));
    }

    fn warn(&self, line: &str) {
        lock(&self.0).push(Line::Warning(line.to_owned()));
    }
}

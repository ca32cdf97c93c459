//! Progress on standard error: a bar on a terminal, and otherwise a line now and then in a long step.

use std::{
    fmt,
    io::{self, Write},
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use fineloci_tasks::{Progress, lock};
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::verbosity::Verbosity::{self, Quiet, Usual, Verbose};

const BAR: &str = "{msg} [{bar:30}] {percent:>3}%  {time_left}";
const SPINNER: &str = "{msg} {spinner} {elapsed}";
/// How often a long step adds a line to a log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Shows one step at a time. Dropping it ends the last.
pub struct ProgressDisplay(Mutex<Option<Step>>);

struct Step {
    /// Hidden where standard error is no terminal; it then only counts.
    bar: ProgressBar,
    last_logged: Instant,
}

impl ProgressDisplay {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    fn step(&self) -> MutexGuard<'_, Option<Step>> {
        lock(&self.0)
    }

    fn say(&self, level: Verbosity, line: &str) {
        match self.step().as_ref() {
            Some(step) => step.bar.suspend(|| write_line(level, line)),
            None => write_line(level, line),
        }
    }
}

impl Progress for ProgressDisplay {
    fn begin(&self, name: &str, tasks: Option<usize>) {
        let mut step = self.step();
        drop(step.take());
        let (bar, template) = match tasks {
            Some(tasks) => (ProgressBar::new(tasks as u64), BAR),
            None => (ProgressBar::new_spinner(), SPINNER),
        };
        if !Usual.is_shown() {
            bar.set_draw_target(ProgressDrawTarget::hidden());
        }
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = bar
            .with_style(style.progress_chars("=> ").with_key("time_left", time_left))
            .with_message(name.to_owned());
        if bar.is_hidden() {
            write_line(Verbose, name);
        } else {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        *step = Some(Step { bar, last_logged: Instant::now() });
    }

    fn end(&self) {
        drop(self.step().take());
    }

    fn advance(&self) {
        let mut step = self.step();
        let Some(Step { bar, last_logged }) = step.as_mut() else { return };
        bar.inc(1);
        if let Some(tasks) = bar.length()
            && bar.is_hidden()
            && last_logged.elapsed() >= LOG_INTERVAL
        {
            *last_logged = Instant::now();
            let (done, left) = (bar.position(), HumanDuration(bar.eta()));
            write_line(Usual, &format!("{}: {done} of {tasks}, about {left} left", bar.message()));
        }
    }

    fn note(&self, line: &str) {
        self.say(Usual, line);
    }

    fn detail(&self, line: &str) {
        self.say(Verbose, line);
    }

    fn warn(&self, line: &str) {
        self.say(Quiet, &format!("warning: {line}"));
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        let seconds = self.bar.elapsed().as_secs_f64();
        if !self.bar.is_hidden() && seconds >= 1.0 {
            write_line(Verbose, &format!("{} ({seconds:.1} s)", self.bar.message()));
        }
    }
}

/// Nothing until a task has finished, since there is no pace to go by.
fn time_left(state: &ProgressState, out: &mut dyn fmt::Write) {
    if state.pos() > 0 && state.fraction() < 1.0 {
        let _ = write!(out, "{:#} left", HumanDuration(state.eta()));
    }
}

/// An analysis outlives a closed standard error.
fn write_line(level: Verbosity, line: &str) {
    if level.is_shown() {
        let _ = writeln!(io::stderr(), "{line}");
    }
}

//! Where a command's results go.

use std::{
    ffi::c_int,
    fs,
    io::{self, Write},
    path::PathBuf,
    thread,
};

use clap::Args;
use fineloci_output::{folder, folder::OutputFolder};
use signal_hook::{
    consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ},
    iterator::Signals,
    low_level::emulate_default_handler,
};

use crate::{failure::Failure, verbosity::Verbosity};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Folder for the results; they appear whole or not at all
    #[arg(long, alias = "outputPrefix", value_name = "DIR")]
    pub out: PathBuf,
    /// Replace an earlier result in that folder; other files are never touched
    #[arg(long)]
    pub overwrite: bool,
}

impl OutputArgs {
    /// Starts a result with the files `names`. From here on, a signal that ends the process discards it.
    pub fn stage(&self, names: &[&str]) -> Result<OutputFolder, Failure> {
        discard_on_signal()?;
        Ok(OutputFolder::create(&self.out, self.overwrite, names)?)
    }
}

/// From here on, a signal that ends the process discards every unfinished result.
pub fn discard_on_signal() -> Result<(), Failure> {
    // A closed terminal, Ctrl-\, and the warnings and limits of batch schedulers.
    let others = [SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ];
    let fatal = others.into_iter().filter(|&signal| is_ignored(signal) == Some(false));
    let mut signals = Signals::new(fatal.chain([SIGINT, SIGTERM])).map_err(Failure::other)?;
    thread::spawn(move || {
        for signal in signals.forever() {
            folder::discard_unfinished(|| drop(emulate_default_handler(signal)));
        }
    });
    Ok(())
}

/// As SIGHUP is under `nohup`, which a handler would undo. `None` where the system does not say.
fn is_ignored(signal: c_int) -> Option<bool> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u128::from_str_radix(mask.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}

/// Prints what the result's files say too, unless the user wants quiet.
pub fn announce(text: &str) -> Result<(), Failure> {
    if Verbosity::Usual.is_shown() { print(text) } else { Ok(()) }
}

/// Writes to standard output. A reader that has left, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::other(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

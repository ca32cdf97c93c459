//! How much a command says.

use std::sync::OnceLock;

use clap::Args;

static CHOSEN: OnceLock<Verbosity> = OnceLock::new();

#[derive(Args)]
pub struct VerbosityArgs {
    /// Also print each step and iteration
    #[arg(long, global = true, conflicts_with = "quiet")]
    verbose: bool,
    /// Print only warnings and errors
    #[arg(long, global = true)]
    quiet: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    Quiet,
    /// The inputs, the warnings and the result.
    Usual,
    Verbose,
}

impl VerbosityArgs {
    /// For the rest of the process.
    pub fn apply(self) {
        CHOSEN.get_or_init(|| match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Usual,
        });
    }
}

impl Verbosity {
    /// Whether what belongs to this level is printed.
    pub fn is_shown(self) -> bool {
        self <= *CHOSEN.get().unwrap_or(&Self::Usual)
    }
}

//! How work is reported.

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

//! The analyses.

use std::path::Path;

use crate::{Context, Error, request::Request};

/// Reads and checks a request's inputs, without the long work.
pub fn check(_request: &Request, _context: &Context) -> Result<(), Error> {
    Ok(())
}

/// Runs an analysis and writes its files into `folder`, which exists and is empty.
pub fn analyse(request: &Request, context: &Context, _folder: &Path) -> Result<(), Error> {
    check(request, context)
}

//! The bytes of tasks, answers, broadcasts and checkpoints.

use serde::{Serialize, de::DeserializeOwned};

/// Raised whenever the encoding or the meaning of a task, an answer or a checkpoint changes.
pub const VERSION: u32 = 7;

/// Bytes that are not the encoding of the expected value, or a value that has none.
#[derive(Debug, thiserror::Error)]
#[error("malformed message: {0}")]
pub struct WireError(String);

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>, WireError> {
    postcard::to_vec(value).map_err(|error| WireError(error.to_string()))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, WireError> {
    postcard::from_bytes(bytes).map_err(|error| WireError(error.to_string()))
}

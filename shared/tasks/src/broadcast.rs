//! Values that many tasks read.

use std::sync::{Arc, OnceLock};

use crate::{
    Value,
    wire::{self, WireError},
};

/// Names a broadcast by its bytes.
pub type ContentHash = blake3::Hash;

/// A broadcast as it travels.
pub struct Encoded {
    pub hash: ContentHash,
    pub bytes: Vec<u8>,
}

/// A shared value. Threads read it in place; it is encoded, once, only if a transport asks.
#[derive(Clone)]
pub struct Broadcast(Arc<(Value, OnceLock<Arc<Encoded>>)>);

impl Broadcast {
    pub fn new(value: impl Into<Value>) -> Self {
        Self(Arc::new((value.into(), OnceLock::new())))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        Ok(Self::new(wire::decode::<Value>(bytes)?))
    }

    pub fn value(&self) -> &Value {
        &self.0.0
    }

    pub fn encoded(&self) -> Result<Arc<Encoded>, WireError> {
        if let Some(encoded) = self.0.1.get() {
            return Ok(encoded.clone());
        }
        let bytes = wire::encode(self.value())?;
        Ok(self.0.1.get_or_init(|| Arc::new(Encoded { hash: blake3::hash(&bytes), bytes })).clone())
    }
}

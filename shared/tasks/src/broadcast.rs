//! Values that many tasks read.

use std::{
    any::Any,
    sync::{Arc, OnceLock},
};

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
pub struct Broadcast(Arc<Shared>);

struct Shared {
    value: Value,
    encoded: OnceLock<Arc<Encoded>>,
    derived: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Broadcast {
    pub fn new(value: impl Into<Value>) -> Self {
        Self(Arc::new(Shared {
            value: value.into(),
            encoded: OnceLock::new(),
            derived: OnceLock::new(),
        }))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        Ok(Self::new(wire::decode::<Value>(bytes)?))
    }

    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// What this process derives from the value, such as an open file, and keeps for as long as it.
    /// `None` if something of another type was derived first.
    pub fn derived<T: Any + Send + Sync>(&self, derive: impl FnOnce() -> T) -> Option<&T> {
        self.0.derived.get_or_init(|| Box::new(derive())).downcast_ref()
    }

    pub fn encoded(&self) -> Result<Arc<Encoded>, WireError> {
        if let Some(encoded) = self.0.encoded.get() {
            return Ok(encoded.clone());
        }
        let bytes = wire::encode(self.value())?;
        Ok(self
            .0
            .encoded
            .get_or_init(|| Arc::new(Encoded { hash: blake3::hash(&bytes), bytes }))
            .clone())
    }
}

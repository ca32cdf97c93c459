//! The checksum of all that is stored. It finds accidents, not forgeries.

use std::io::{self, BufReader, Read, Write};

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

/// Large enough that calls to the system cost little, and small enough for the processor's cache.
const READ_BYTES: usize = 128 << 10;

/// XXH3 of 128 bits, of the values and bytes added so far.
#[derive(Clone, Default)]
pub struct Checksum(Xxh3Default);

impl Checksum {
    /// `value` holds no path, which might not be text.
    pub fn and(self, value: &impl Serialize) -> Self {
        self.and_bytes(&postcard::to_vec(value).expect("plain values can be encoded"))
    }

    pub fn and_bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(bytes);
        self
    }

    pub fn and_all(mut self, source: impl Read) -> io::Result<Self> {
        io::copy(&mut BufReader::with_capacity(READ_BYTES, source), &mut self)?;
        Ok(self)
    }

    pub fn finish(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

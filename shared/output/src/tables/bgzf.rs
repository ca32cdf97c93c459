//! Tables with a line for each variant, in BGZF.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use noodles_bgzf::io::{
    Writer,
    writer::{Builder, CompressionLevel},
};
use rayon::prelude::*;

use super::row::header;
use crate::{Error, error::failed_at};

/// Cells that are compressed together.
const PART: usize = 1 << 15;

/// `line` adds a variant's line, if it has one.
pub fn write<V: Copy + Sync>(
    path: &Path,
    columns: &str,
    variants: &[V],
    line: impl Fn(V, &mut Vec<u8>) + Sync,
) -> Result<(), Error> {
    let lines = (PART / columns.split(' ').count()).max(1);
    let part = |variants: &[V]| {
        let mut text = Vec::with_capacity(128 * variants.len());
        variants.iter().for_each(|&variant| line(variant, &mut text));
        compress(&text)
    };
    let write = || {
        let mut file = File::create(path)?;
        file.write_all(&compress(&header(columns))?)?;
        // BGZF blocks stand alone, so parts are written side by side and joined.
        for variants in variants.chunks(64 * lines) {
            let parts: Vec<_> = variants.par_chunks(lines).map(part).collect();
            parts.into_iter().try_for_each(|part| file.write_all(&part?))?;
        }
        Writer::new(file).finish().map(drop)
    };
    write().map_err(failed_at(path))
}

/// Without the marker that ends a file.
fn compress(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut writer = Builder::default()
        .set_compression_level(CompressionLevel::FAST)
        .build_from_writer(Vec::new());
    writer.write_all(text)?;
    writer.flush()?;
    Ok(writer.into_inner())
}

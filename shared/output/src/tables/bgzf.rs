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
    write_groups(path, columns, [variants.len()], |_, place, text| line(variants[place], text))
}

/// For groups of these sizes. `line` is given a group's place, and a place within it.
pub fn write_groups(
    path: &Path,
    columns: &str,
    sizes: impl IntoIterator<Item = usize>,
    line: impl Fn(usize, usize, &mut Vec<u8>) + Sync,
) -> Result<(), Error> {
    let (lines, mut starts) = ((PART / columns.split(' ').count()).max(1), vec![0]);
    sizes.into_iter().for_each(|size| starts.push(starts[starts.len() - 1] + size));
    let all = starts[starts.len() - 1];
    let part = |&first: &usize| {
        let mut text = Vec::with_capacity(128 * lines);
        for at in first..all.min(first + lines) {
            let group = starts.partition_point(|&it| it <= at) - 1;
            line(group, at - starts[group], &mut text);
        }
        compress(&text)
    };
    let write = || {
        let mut file = File::create(path)?;
        file.write_all(&compress(&header(columns))?)?;
        // BGZF blocks stand alone, so parts are written side by side and joined.
        for firsts in Vec::from_iter((0..all).step_by(lines)).chunks(64) {
            let parts: Vec<_> = firsts.par_iter().map(part).collect();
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

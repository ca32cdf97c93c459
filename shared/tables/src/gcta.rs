//! GCTA's dense kinship: the lower triangle by rows, diagonal included, as little-endian `f32`.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Write},
    path::Path,
};

use ndarray::{Array2, ArrayView2};

use crate::{
    Fault, Table,
    paths::{GCTA_ENDINGS, siblings},
};

/// The side of the squares in which a matrix is mirrored, so that both stay in cache.
const TILE: usize = 64;

/// Reads the full symmetric matrix of the distinct `rows` of `ids`, in that order, skipping all others.
pub fn read_gcta(path: &Path, ids: &Table, rows: &[u32]) -> Result<Array2<f32>, Fault> {
    let bytes_before = |row: u64| row * (row + 1) / 2 * 4;
    let file = File::open(path)?;
    let (found, expected) = (file.metadata()?.len(), bytes_before(ids.len() as u64));
    if found != expected {
        return Err(Fault::KinshipSize { found, expected, people: ids.len() });
    }

    let mut in_file_order: Vec<(usize, usize)> =
        rows.iter().map(|&row| row as usize).zip(0..).collect();
    in_file_order.sort_unstable();
    let mut matrix = Array2::zeros((rows.len(), rows.len()));
    let mut reader = BufReader::new(file);
    let mut values = vec![[0; 4]; ids.len()];
    let mut position = 0;
    for (rank, &(row, person)) in in_file_order.iter().enumerate() {
        reader.seek_relative((bytes_before(row as u64) - position) as i64)?;
        reader.read_exact(values[..=row].as_flattened_mut())?;
        position = bytes_before(row as u64 + 1);
        for &(column, other) in &in_file_order[..=rank] {
            let value = f32::from_le_bytes(values[column]);
            if !value.is_finite() {
                let [first, second] = [column, row].map(|row| ids.id(row).to_string());
                return Err(Fault::KinshipValue { first, second, value });
            }
            matrix[[person, other]] = value;
        }
    }
    mirror(&mut matrix);
    Ok(matrix)
}

/// Of each pair of mirrored entries, one has been set and the other is still zero.
fn mirror(matrix: &mut Array2<f32>) {
    let people = matrix.nrows();
    for top in (0..people).step_by(TILE) {
        for left in (0..=top).step_by(TILE) {
            for row in top..people.min(top + TILE) {
                for column in left..row.min(left + TILE) {
                    let value = matrix[[row, column]] + matrix[[column, row]];
                    matrix[[row, column]] = value;
                    matrix[[column, row]] = value;
                }
            }
        }
    }
}

/// Writes `PREFIX.grm.bin`, `PREFIX.grm.id`, and `PREFIX.grm.N.bin` with `variants` for every pair.
pub fn write_gcta(
    prefix: &Path,
    ids: &[(String, String)],
    matrix: ArrayView2<f32>,
    variants: usize,
) -> io::Result<()> {
    assert_eq!(matrix.dim(), (ids.len(), ids.len()), "one row and column for each person");
    let [matrix_path, ids_path, counts_path] = siblings(prefix, GCTA_ENDINGS);
    write_triangle(&matrix_path, ids.len(), |row, column| matrix[[row, column]])?;
    write_triangle(&counts_path, ids.len(), |_, _| variants as f32)?;
    let lines: String = ids.iter().map(|(fid, iid)| format!("{fid}\t{iid}\n")).collect();
    std::fs::write(ids_path, lines)
}

fn write_triangle(
    path: &Path,
    people: usize,
    value: impl Fn(usize, usize) -> f32,
) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    for row in 0..people {
        let bytes: Vec<[u8; 4]> =
            (0..=row).map(|column| value(row, column).to_le_bytes()).collect();
        file.write_all(bytes.as_flattened())?;
    }
    file.flush()
}

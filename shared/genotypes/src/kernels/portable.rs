//! The kernels as plain loops, shaped so that the compiler can vectorise them.

use super::{DotTile, Quarter, SpreadTile, SumStrip, TILE_COLUMNS, Table};

#[inline(always)]
fn look_up(table: Table, byte: u8, pair: usize) -> i16 {
    let (low, high) = (byte & 1 << (2 * pair) != 0, byte & 2 << (2 * pair) != 0);
    let (even, odd) = if high { (table[2], table[3]) } else { (table[0], table[1]) };
    i16::from(if low { odd } else { even })
}

pub fn dot<const WIDTH: usize>(tile: &DotTile) -> [[i32; 4]; TILE_COLUMNS] {
    let mut totals = [[0; 4]; TILE_COLUMNS];
    for (row, (strips, table)) in tile.rows.iter().zip(tile.tables).enumerate() {
        for (strip, bytes) in strips.iter().enumerate() {
            let values: [[i16; 64]; 4] =
                std::array::from_fn(|pair| bytes.map(|byte| look_up(table, byte, pair)));
            for (totals, limbs) in totals[..WIDTH].iter_mut().zip(tile.limbs) {
                let products = values.as_flattened().iter().zip(limbs[strip].0.as_flattened());
                totals[row] +=
                    products.map(|(&value, &limb)| i32::from(value) * i32::from(limb)).sum::<i32>();
            }
        }
    }
    totals
}

pub fn interleave(rows: &[[&[[u8; 64]]; 4]], strip: usize, codes: &mut [Quarter]) {
    for (step, quad) in rows.iter().enumerate() {
        let quad = quad.map(|row| &row[strip]);
        for quarter in 0..4 {
            codes[quarter * rows.len() + step].0 =
                std::array::from_fn(|byte| quad.map(|row| row[16 * quarter + byte]));
        }
    }
}

pub fn spread<const WIDTH: usize>(tile: &SpreadTile, sums: &mut [SumStrip]) {
    let mut totals = [[0; 64]; WIDTH];
    for (step, (codes, tables)) in tile.codes.iter().zip(tile.tables).enumerate() {
        let values: [[[i16; 16]; 4]; 4] = std::array::from_fn(|row| {
            let bytes = codes.0.map(|quad| quad[row]);
            std::array::from_fn(|pair| bytes.map(|byte| look_up(tables[row], byte, pair)))
        });
        for (totals, word) in totals.iter_mut().zip(&tile.weights[step * tile.stride..]) {
            let weights = word.to_le_bytes().map(|weight| i16::from(weight as i8));
            for (person, total) in totals.iter_mut().enumerate() {
                *total += i32::from(
                    (0..4)
                        .map(|row| values[row].as_flattened()[person] * weights[row])
                        .sum::<i16>(),
                );
            }
        }
    }
    for (sums, totals) in sums.iter_mut().zip(totals) {
        for (pair, totals) in totals.chunks_exact(16).enumerate() {
            sums.0[64 * pair + 16 * tile.quarter..][..16].copy_from_slice(totals);
        }
    }
}

pub fn extract(row: &[u8], masks: &[u64], target: &mut [u8]) {
    let keep = |word: u64, mask: u64| {
        let calls = (0..32).rev().filter(|call| mask >> (2 * call) & 1 == 1);
        calls.fold(0, |kept, call| kept << 2 | word >> (2 * call) & 3)
    };
    super::extract_with(row, masks, target, keep);
}

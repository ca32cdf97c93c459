//! The kernels of processors with no VNNI, which sum pairs of byte products into 16 bits.
//!
//! Four such sums are added before they are widened: 8 * 30 * 128 fits.

/// Defines `dot` and `spread`, for vectors of which so many `SIDES` make 64 bytes, and for registers that
/// hold the values of so many `SUMS`. The other names are the instructions at that width.
macro_rules! pair_kernels {
    ($feature:literal) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn side_of<T: bytemuck::Pod>(line: &T, side: usize) -> Vector {
            bytemuck::cast(bytemuck::cast_ref::<_, [[u8; 64 / SIDES]; SIDES]>(line)[side])
        }

        /// Adds four products of unsigned with signed bytes to each 32-bit sum.
        #[inline]
        #[target_feature(enable = $feature)]
        fn accumulate(
            sums: &mut [Vector; SUMS],
            values: &[[Vector; 4]; SUMS],
            weights: [Vector; 4],
        ) {
            for (sum, values) in sums.iter_mut().zip(values) {
                let product = |index: usize| multiply_bytes(values[index], weights[index]);
                let total = add_halves(
                    add_halves(product(0), product(1)),
                    add_halves(product(2), product(3)),
                );
                *sum = add_words(*sum, multiply_halves(total, splat(0x0001_0001)));
            }
        }

        #[target_feature(enable = $feature)]
        pub fn dot(tile: &DotTile, totals: &mut [[i32; 4]]) {
            // Among few people, clearing sums that are not used would take as long as the products.
            match totals.len() {
                ..=3 => dot_within::<3>(tile, totals),
                4..=12 => dot_within::<12>(tile, totals),
                _ => dot_within::<{ super::DOT_COLUMNS }>(tile, totals),
            }
        }

        #[target_feature(enable = $feature)]
        fn dot_within<const COLUMNS: usize>(tile: &DotTile, totals: &mut [[i32; 4]]) {
            let (zero, nibble) = (splat(0), splat(0x0f0f_0f0f));
            // For each row, the values of a nibble's two codes.
            let mut tables = [[zero; 2]; 4];
            for (tables, table) in tables.iter_mut().zip(tile.tables) {
                let low = splat(i32::from_le_bytes(table));
                let places = bytemuck::cast([0u32, 0x0101_0101, 0x0202_0202, 0x0303_0303]);
                *tables = [low, look_up(low, splat_lane(places))];
            }
            let mut sums = [[[zero; SUMS]; 4 / SUMS]; COLUMNS];
            for strip in 0..tile.rows[0].len() {
                for row in tile.next {
                    _mm_prefetch::<_MM_HINT_T1>(row.as_ptr().wrapping_add(strip).cast());
                }
                for side in 0..SIDES {
                    for group in 0..4 / SUMS {
                        let mut values = [[zero; 4]; SUMS];
                        for (row, values) in (SUMS * group..).zip(&mut values) {
                            let (bytes, [first, second]) =
                                (side_of(&tile.rows[row][strip], side), tables[row]);
                            let (low, high) = (
                                and(bytes, nibble),
                                and(shift(bytes, _mm_cvtsi32_si128(4)), nibble),
                            );
                            *values = [
                                look_up(first, low),
                                look_up(second, low),
                                look_up(first, high),
                                look_up(second, high),
                            ];
                        }
                        for (sums, limb) in sums.iter_mut().zip(tile.limbs) {
                            let line = |pair: usize| side_of(&limb[strip].0[pair], side);
                            accumulate(
                                &mut sums[group],
                                &values,
                                [line(0), line(1), line(2), line(3)],
                            );
                        }
                    }
                }
            }
            for (total, &sums) in totals.iter_mut().zip(&sums) {
                *total = bytemuck::cast(sum_each(bytemuck::cast(sums)));
            }
        }

        #[target_feature(enable = $feature)]
        #[allow(clippy::modulo_one)]
        pub fn spread(tile: &SpreadTile, sums: &mut [SumStrip]) {
            let (zero, mask, table_starts) = (splat(0), splat(0x0303_0303), splat(0x0c08_0400));
            let (steps, mut totals) = (tile.codes.len(), vec![[zero; SUMS]; sums.len()]);
            // A part is one side of one pair of bits.
            for first_part in (0..4 * SIDES).step_by(SUMS) {
                totals.fill([zero; SUMS]);
                for first in (0..steps).step_by(4) {
                    // A last, short group repeats a step, with values of zero.
                    let (mut values, mut weights) =
                        ([[zero; 4]; SUMS], [&tile.weights.step(first)[..totals.len()]; 4]);
                    for index in 0..4 {
                        if first + index >= steps {
                            break;
                        }
                        let tables = splat_lane(bytemuck::cast(tile.tables[first + index]));
                        for (part, values) in values.iter_mut().enumerate() {
                            let bits =
                                _mm_cvtsi32_si128(2 * (first_part / SIDES + part / SIDES) as i32);
                            let codes = and(
                                shift(side_of(&tile.codes[first + index], part % SIDES), bits),
                                mask,
                            );
                            values[index] = look_up(tables, or(codes, table_starts));
                        }
                        weights[index] = &tile.weights.step(first + index)[..totals.len()];
                    }
                    let [a, b, c, d] = weights;
                    for ((((totals, &a), &b), &c), &d) in
                        totals.iter_mut().zip(a).zip(b).zip(c).zip(d)
                    {
                        accumulate(
                            totals,
                            &values,
                            [splat(a as i32), splat(b as i32), splat(c as i32), splat(d as i32)],
                        );
                    }
                }
                for (sums, totals) in sums.iter_mut().zip(&totals) {
                    let sums: &mut [[[Vector; SIDES]; 4]; 4] = bytemuck::cast_mut(sums);
                    for (part, &total) in (first_part..).zip(totals) {
                        sums[part / SIDES][tile.quarter][part % SIDES] = total;
                    }
                }
            }
        }
    };
}

pub(super) use pair_kernels;

//! Runs of variants with some more on each side.

use std::ops::Range;

use crate::raster::partition;

/// Some places among a chromosome's, with a margin of at least so many variants and so many bases. The
/// run may be empty, or end one past the chromosome.
pub fn with_margin(
    run: Range<usize>,
    chromosome: Range<usize>,
    (variants, bases): (usize, u32),
    position: impl Fn(usize) -> u32,
) -> Range<usize> {
    if chromosome.is_empty() {
        return chromosome;
    }
    let [first, last] = [run.start, run.end.saturating_sub(1)]
        .map(|place| position(place.clamp(chromosome.start, chromosome.end - 1)));
    let before = |bound| partition(chromosome.clone(), |place| position(place) < bound);
    // Variants of unknown position are no nearer to each other than their order says.
    let near = match last {
        0 => run.clone(),
        _ => before(first.saturating_sub(bases).max(1))..before(last.saturating_add(bases)),
    };
    near.start.min(run.start.saturating_sub(variants)).max(chromosome.start)
        ..near.end.max(run.end + variants).min(chromosome.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wider_margin_holds_within_the_chromosome() {
        let widened = |run, margin| {
            with_margin(run, 10..100, margin, |place| 10 * place.saturating_sub(19) as u32)
        };
        assert_eq!(widened(50..52, (2, 55)), 45..57);
        assert_eq!(widened(50..52, (8, 55)), 42..60);
        assert_eq!(widened(95..96, (8, 0)), 87..100);
        // The first ten have no position.
        assert_eq!(widened(22..23, (1, 500)), 20..72);
        assert_eq!(widened(12..13, (1, 500)), 11..14);
    }
}

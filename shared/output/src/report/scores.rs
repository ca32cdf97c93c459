//! How people's polygenic scores are spread.

use super::plot::{Plot, Scale};

const BINS: usize = 40;
const BIN_WIDTH: i32 = 12;

/// `None` for so few people that it would show each one's own.
pub fn histogram(scores: &[f64]) -> Option<Plot> {
    let (least, most) =
        scores.iter().fold((f64::MAX, f64::MIN), |ends, &it| (it.min(ends.0), it.max(ends.1)));
    if scores.len() < BINS || least == most {
        return None;
    }
    let mut counts = [0.0; BINS];
    for score in scores {
        counts[(((score - least) / (most - least) * BINS as f64) as usize).min(BINS - 1)] += 1.0;
    }
    let y = Scale::upward(0.0..1.05 * counts.into_iter().fold(10.0, f64::max), 200);
    let mut plot = Plot::new(BIN_WIDTH * BINS as i32, &y);
    plot.x_ticks = Scale::across(least..most, BIN_WIDTH * BINS as i32).ticks(70);
    let bar = |(bin, count): (i32, f64)| {
        ((BIN_WIDTH * bin + BIN_WIDTH / 2, y.pixel(count)), y.pixel(0.0) - y.pixel(count))
    };
    plot.bars("bin", (0..).zip(counts).map(bar));
    Some(plot)
}

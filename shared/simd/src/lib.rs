//! Chooses the instruction set at run time. The choice changes speed, never a result.
#![allow(unsafe_code)]

use std::sync::OnceLock;

const VARIABLE: &str = "FINELOCI_KERNELS";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Portable,
    /// With BMI2 and POPCNT.
    Avx2,
    /// With BW alone of those below, as in Skylake and Cascade Lake.
    Avx512Bw,
    /// With BW, DQ, VL, VNNI and VPOPCNTDQ.
    Avx512,
}

/// An instruction set that this processor has. Holding one is the proof that kernels rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{VARIABLE} is `{0}`: it must be avx512, avx512bw, avx2 or portable")]
pub struct UnknownLevel(String);

impl Isa {
    /// Every instruction set of this processor, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Level::Portable, Level::Avx2, Level::Avx512Bw, Level::Avx512]
            .into_iter()
            .filter(|&level| level <= detect())
            .map(Self)
    }

    /// The fastest one, or the slower one that `FINELOCI_KERNELS` asks for.
    pub fn requested() -> Result<Self, UnknownLevel> {
        let ceiling = match std::env::var(VARIABLE).as_deref() {
            Err(_) | Ok("" | "avx512") => Level::Avx512,
            Ok("avx512bw") => Level::Avx512Bw,
            Ok("avx2") => Level::Avx2,
            Ok("portable") => Level::Portable,
            Ok(other) => return Err(UnknownLevel(other.to_owned())),
        };
        Ok(Self(ceiling.min(detect())))
    }

    /// The one in use.
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Isa> = OnceLock::new();
        *ACTIVE.get_or_init(|| Self::requested().unwrap_or(Self(detect())))
    }

    pub fn level(self) -> Level {
        self.0
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            Level::Avx2 => "avx2",
            Level::Avx512Bw => "avx512bw",
            Level::Avx512 => "avx512",
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn detect() -> Level {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    if !has!("avx2", "bmi2", "popcnt") {
        Level::Portable
    } else if !has!("avx512f", "avx512bw") {
        Level::Avx2
    } else if has!("avx512dq", "avx512vl", "avx512vnni", "avx512vpopcntdq") {
        Level::Avx512
    } else {
        Level::Avx512Bw
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Level {
    Level::Portable
}

/// Compiles plain loops for the active instruction set. Mark the closure, and what it calls,
/// `#[inline(always)]`. Rust neither reorders nor fuses float operations, so the bits stay the same.
#[inline]
pub fn vectorised<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi2,popcnt")]
        fn avx2<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq,bmi2,popcnt")]
        fn avx512<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        match Isa::active().0 {
            // SAFETY: an `Isa` exists only for features that were detected.
            Level::Avx512 => return unsafe { avx512(body) },
            // SAFETY: as above.
            Level::Avx2 | Level::Avx512Bw => return unsafe { avx2(body) },
            Level::Portable => {}
        }
    }
    body()
}

/// Partial sums kept by [`dot`] and by loops like it: the same on every instruction set.
pub const LANES: usize = 16;

/// `a . b`, summed in an order that vectorises and does not depend on the processor.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    sums[lane] += a[lane] * b[lane];
                }
            }
            sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
        },
    )
}

/// `target += factor * source`.
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (target, source) in target.iter_mut().zip(source) {
                *target += factor * source;
            }
        },
    )
}

/// The largest absolute value.
pub fn largest(values: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let (chunks, rest) = values.as_chunks::<LANES>();
            let mut largest = [0.0; LANES];
            for chunk in chunks {
                for (largest, value) in largest.iter_mut().zip(chunk) {
                    *largest = if value.abs() > *largest { value.abs() } else { *largest };
                }
            }
            largest.iter().chain(rest).fold(0.0, |largest: f64, value| largest.max(value.abs()))
        },
    )
}

/// `exp`, to eight digits within 40 of 0 and constant beyond, in arithmetic that vectorises.
#[inline(always)]
pub fn exp(value: f64) -> f64 {
    let small = value.clamp(-40.0, 40.0) / 1024.0;
    let series = [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let mut power = series.into_iter().fold(1.0 / 120.0, |inner, factor| factor + small * inner);
    for _ in 0..10 {
        power *= power;
    }
    power
}

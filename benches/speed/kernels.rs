//! Each kernel's rate on one core, as a share of what this processor can do at best.

use std::hint::black_box;

use fineloci_genotypes::{Columns, Imputation, Part, Source, Sums};
use fineloci_simd::{Isa, Level};
use ndarray::Array2;
use rustix::time::{ClockId, clock_gettime};

use crate::{Result, cases::Case};

pub const CASES: &[Case] = &[Case {
    name: "kernels",
    about: "each kernel on one core, beside the hardware's limit",
    run: |_| kernels(),
}];

const PEOPLE: usize = 21_653;
const VARIANTS: usize = 16_384;

/// The best of nine runs, in billions of operations a CPU second.
fn rate(operations: usize, mut work: impl FnMut()) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let seconds = |_| {
        let start = now();
        work();
        now() - start
    };
    operations as f64 / 1e9 / (0..9).map(seconds).fold(f64::INFINITY, f64::min)
}

/// Byte multiply-adds a second, with every operand in a register.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn multiply_limit(level: Level) -> f64 {
    const ROUNDS: usize = 10_000_000;
    macro_rules! repeat {
        ($instruction:literal, $register:literal) => {
            // SAFETY: the instruction set was detected, and only declared registers are written.
            unsafe {
                std::arch::asm!(
                    "2:", ".irp i,2,3,4,5,6,7,8,9,10,11,12,13",
                    concat!($instruction, " ", $register, "\\i, ", $register, "0, ", $register, "1"),
                    ".endr", "dec rax", "jnz 2b", inout("rax") ROUNDS => _, clobber_abi("sysv64"),
                )
            }
        };
    }
    match level {
        Level::Avx512 => rate(ROUNDS * 12 * 64, || repeat!("vpdpbusd", "zmm")),
        Level::Avx512Bw => rate(ROUNDS * 12 * 64, || repeat!("vpmaddubsw", "zmm")),
        Level::Avx2 => rate(ROUNDS * 12 * 32, || repeat!("vpmaddubsw", "ymm")),
        Level::Portable => f64::NAN,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn multiply_limit(_: Level) -> f64 {
    f64::NAN
}

fn kernels() -> Result<()> {
    // The kernels take the same time whatever the genotypes.
    let file = tempfile::NamedTempFile::new()?;
    let mut bed = vec![0b1110_0100; 3 + PEOPLE.div_ceil(4) * (VARIANTS + 1)];
    bed[..3].copy_from_slice(&[0x6c, 0x1b, 1]);
    std::fs::write(&file, &bed)?;
    let fold =
        || bed.as_chunks::<8>().0.iter().fold(0, |all, &word| all ^ u64::from_le_bytes(word));
    let memory = rate(PEOPLE * VARIANTS, || _ = black_box(fineloci_simd::vectorised(fold)));
    let multiply = multiply_limit(Isa::active().level());
    println!("{}, hard calls", Isa::active().name());
    time(&Source::whole(file.path(), PEOPLE, VARIANTS + 1), VARIANTS, memory, multiply)?;

    // A dosage takes the room of eight calls, and the multipliers of two on AVX2.
    let variants = VARIANTS / 8;
    let counts = [variants, PEOPLE].map(|count| (count as u32).to_le_bytes());
    let records = vec![0x11; (PEOPLE.div_ceil(4) + 2 * PEOPLE) * variants];
    let pgen = [&[0x6c, 0x1b, 3], counts.as_flattened(), &[0], &records].concat();
    std::fs::write(&file, &pgen)?;
    let index = fineloci_formats::Index::of_pgen(&pgen, PEOPLE, &vec![1; variants])?;
    let source = Source::new(vec![Part::indexed(file.path(), pgen.len(), index)]);
    println!("dosages");
    time(
        &source,
        variants,
        memory / 8.0,
        multiply_limit(Isa::active().level().min(Level::Avx2)) / 2.0,
    )
}

/// `memory` and `multiply` are the most genotypes that can be read, and multiplied by a byte.
fn time(source: &Source, variants: usize, memory: f64, multiply: f64) -> Result<()> {
    let genotypes = source.open()?;
    let rows: Vec<u32> = (0..variants as u32).collect();
    let blocks = rows.chunks(512).map(|rows| genotypes.block(rows));
    let blocks = blocks.collect::<std::result::Result<Vec<_>, _>>()?;

    let calls = PEOPLE * variants;
    println!("reads {memory:.0} G genotypes/s, multiplies and adds {multiply:.0} G/s");
    let report = |name: &str, limbs: usize, rate: f64| {
        let limit = multiply.min(memory * limbs as f64);
        println!("{name:<28} {rate:>6.0} G/s {:>4.0}% of the limit", 100.0 * rate / limit);
    };
    let count = || rows.chunks(64).for_each(|rows| _ = black_box(genotypes.block(rows)));
    report("allele counts", 1, rate(calls, count));
    for width in [1, 12, 48] {
        let columns = Columns::from_rows(Array2::from_elem((width, PEOPLE), 0.3).view(), 2);
        let project = || {
            blocks.iter().for_each(|block| {
                _ = black_box(block.centred(Imputation::Rounded).project(&columns))
            })
        };
        report(&format!("X'V, {width} columns"), 2 * width, rate(2 * width * calls, project));
        let (coefficients, mut sums) =
            (Array2::from_elem((512, width), 0.3), Sums::new(width, PEOPLE));
        let combine = || {
            blocks.iter().for_each(|block| {
                block.centred(Imputation::Rounded).combine(coefficients.view(), 2, &mut sums)
            })
        };
        report(&format!("X T, {width} columns"), 2 * width, rate(2 * width * calls, combine));
    }
    let mut sums = Sums::of_gram(74, PEOPLE);
    let gram = || {
        blocks
            .iter()
            .for_each(|block| block.add_gram(&[1.0; 512], 74, Imputation::Rounded, &mut sums))
    };
    report("dense kinship", 256, rate(256 * (PEOPLE - 74 * 256) * variants, gram));
    Ok(())
}

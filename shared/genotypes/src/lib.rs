//! Genotype files, packed blocks and their SIMD kernels.

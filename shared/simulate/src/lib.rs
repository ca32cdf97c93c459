//! Simulated cohorts and traits with known causal variants.

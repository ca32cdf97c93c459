//! The lines that the benchmark prints.

use std::{collections::HashSet, fmt::Write, fs, path::Path};

use serde_json::Value;

use crate::{
    Result,
    cohorts::Cohort,
    common::{PIPS_FILE, column, pips_over},
    measure::Usage,
    session::Session,
};

const CONFIDENT_PIP: f64 = 0.9;

impl Session {
    pub fn show(&self, label: &str, Usage { wall_seconds, cpu_seconds, peak_bytes }: Usage) {
        let yardsticks =
            self.yardstick.map(|seconds| format!("{:8.2} yardsticks", cpu_seconds / seconds));
        let (megabytes, yardsticks) = (peak_bytes as f64 / 1e6, yardsticks.unwrap_or_default());
        println!(
            "{label:34}{wall_seconds:9.2} s wall{cpu_seconds:9.2} s CPU{megabytes:7.0} MB{yardsticks}"
        );
    }

    /// Judges a run's CPU time and memory against their targets.
    pub fn judge_usage(&self, usage: Usage, yardsticks: f64, megabytes: Option<f64>) {
        if let Some(seconds) = self.yardstick {
            self.judge("yardsticks", usage.cpu_seconds / seconds, Some(yardsticks));
        }
        self.judge("MB beside the mapped file", usage.peak_bytes as f64 / 1e6, megabytes);
    }

    /// Prints a figure, and whether it is within its target.
    pub fn judge(&self, what: &str, figure: f64, most: Option<f64>) {
        let verdict =
            |most| format!("  target {most}: {}", if figure <= most { "met" } else { "MISSED" });
        println!(
            "  {what:32}{figure:9.2}{}",
            most.filter(|_| self.is_full_size()).map(verdict).unwrap_or_default()
        );
    }
}

/// The time in each phase of the result in `folder`, and the causal variants that it found.
pub fn details(folder: &Path, usage: Usage, cohort: Option<&Cohort>) -> Result<String> {
    let summary: Value = serde_json::from_slice(&fs::read(folder.join("summary.json"))?)?;
    let mut text = String::new();
    for (phase, times) in summary["timings"].as_object().into_iter().flatten() {
        if let (Some(wall), Some(cpu)) =
            (times["wall_seconds"].as_f64(), times["cpu_seconds"].as_f64())
        {
            writeln!(text, "  {phase:32}{wall:9.2} s wall{cpu:9.2} s CPU")?;
        }
    }
    if let Some(seconds) = summary["coordinator_cpu_seconds"].as_f64() {
        writeln!(
            text,
            "  {:32}{:9.2}",
            "coordinator's share of CPU time",
            seconds / usage.cpu_seconds
        )?;
    }
    let sets = folder.join("credible_sets.tsv");
    if let Some(cohort) = cohort.filter(|_| sets.exists()) {
        let causal: HashSet<_> = cohort.causal_variants()?.into_iter().collect();
        let leads = column(&folder.join("signals.tsv"), "variant")?;
        let members = column(&sets, "signal")?.into_iter().zip(column(&sets, "variant")?);
        let (true_signals, found): (HashSet<_>, HashSet<_>) =
            members.filter(|(_, variant)| causal.contains(variant)).unzip();
        writeln!(
            text,
            "  {} of {} causal variants are in a credible set, {} as its lead; {} of {} sets hold none",
            found.len(),
            causal.len(),
            leads.iter().filter(|lead| causal.contains(*lead)).count(),
            leads.len() - true_signals.len(),
            leads.len(),
        )?;
        let pips = folder.join(PIPS_FILE);
        if pips.exists() {
            let confident = pips_over(CONFIDENT_PIP, &pips)?;
            let right = confident.iter().filter(|(variant, _)| causal.contains(variant)).count();
            writeln!(
                text,
                "  {} variants have a PIP over {CONFIDENT_PIP}, and {right} of them are causal",
                confident.len()
            )?;
        }
    }
    Ok(text)
}

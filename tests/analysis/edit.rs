//! A simulated cohort in memory, to change and write back.

use crate::common::{Sandbox, Table};

#[derive(Clone)]
pub struct Cohort {
    /// By variant, then person.
    pub calls: Vec<Vec<Option<u8>>>,
    pub bim: Vec<Vec<String>>,
    pub fam: Vec<Vec<String>>,
    /// FID, IID, trait, age and sex, with the header first.
    pub traits: Vec<Vec<String>>,
}

impl Cohort {
    pub fn read(sandbox: &Sandbox) -> Self {
        let cells = |name| {
            sandbox
                .text(name)
                .lines()
                .map(|line| line.split_whitespace().map(String::from).collect())
                .collect()
        };
        Self {
            calls: sandbox.genotypes("sim/cohort"),
            bim: cells("sim/cohort.bim"),
            fam: cells("sim/cohort.fam"),
            traits: cells("sim/traits.tsv"),
        }
    }

    pub fn is_case(&self, person: usize) -> bool {
        self.traits[1 + person][2] == "1"
    }

    /// Replaces the cohort in `sim`.
    pub fn write(&self, sandbox: &Sandbox) {
        let code = |call: &Option<u8>| call.map_or(1, |alleles| [3, 2, 0][usize::from(alleles)]);
        let pack =
            |quad: &[Option<u8>]| quad.iter().rev().fold(0u8, |byte, call| byte << 2 | code(call));
        let rows = self.calls.iter().flat_map(|calls| calls.chunks(4).map(pack));
        sandbox
            .write("sim/cohort.bed", [0x6c, 0x1b, 1].into_iter().chain(rows).collect::<Vec<_>>());
        for (name, rows) in [
            ("sim/cohort.bim", &self.bim),
            ("sim/cohort.fam", &self.fam),
            ("sim/traits.tsv", &self.traits),
        ] {
            sandbox
                .write(name, rows.iter().map(|cells| cells.join("\t") + "\n").collect::<String>());
        }
    }
}

/// Counts less their mean, with a missing call at 0, and the allele's frequency.
pub fn centred(calls: &[Option<u8>]) -> (Vec<f64>, f64) {
    let mean = calls.iter().flatten().map(|&call| f64::from(call)).sum::<f64>()
        / calls.iter().flatten().count() as f64;
    (calls.iter().map(|call| call.map_or(0.0, |call| f64::from(call) - mean)).collect(), mean / 2.0)
}

/// The largest relative gap between two columns.
pub fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a / b - 1.0).abs()).fold(0.0, f64::max)
}

/// The signals in `out` whose probability is over 0.9. Others may be chance, as they say themselves.
pub fn sure_signals(sandbox: &Sandbox) -> Table {
    let mut signals = sandbox.table("out/signals.tsv");
    let mut probabilities = signals.numbers("probability").into_iter();
    signals.rows.retain(|_| probabilities.next() > Some(0.9));
    signals
}

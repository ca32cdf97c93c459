//! The page of a made-up analysis that is as large as a biobank's.

use std::ops::Range;

use fineloci_analysis::{
    Iteration, Locus, SignalDetail,
    raster::{Axis, ManhattanRaster, Sites},
};
use fineloci_finemap::{Member, Signal, SignalEvidence, VariantIndex, loci::Extent};
use fineloci_genotypes::Counts;
use fineloci_stats::{empirical_bayes::Mixture, prior::Zellner};
use fineloci_tables::{Chromosome, Karyotype, Variant};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::{Mapped, Serde, association, context, render};

const CHROMOSOMES: usize = 20;
const EACH: usize = 500_000;
const SIGNALS: usize = 5000;

struct Even(Vec<Chromosome>);

impl Sites for Even {
    fn site(&self, variant: usize) -> Variant<'_> {
        Variant {
            id: "chr12:123456789:ACGT:A",
            chromosome: &self.0[variant / EACH],
            position: (variant % EACH) as u32 * 300 + 1,
            effect_allele: "A",
            other_allele: "ACGT",
        }
    }

    fn calls(&self, _: usize) -> Counts {
        Counts::of_calls([4900, 4200, 900], 0)
    }

    fn runs(&self) -> Vec<Range<usize>> {
        (0..CHROMOSOMES).map(|index| index * EACH..(index + 1) * EACH).collect()
    }
}

#[test]
fn ten_million_variants_with_5000_signals_and_20_iterations_take_under_5_mb() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let names = (1..=CHROMOSOMES).map(|number| Karyotype::HUMAN.chromosome(&number.to_string()));
    let (sites, variants) = (Even(names.collect()), CHROMOSOMES * EACH);
    let mut z: Vec<_> = (0..variants).map(|index| (index * 7919 % 1000) as f64 / 300.0).collect();
    let leads: Vec<_> = (0..SIGNALS).map(|signal| signal * variants / SIGNALS + 1000).collect();

    let (mut signals, mut details, mut loci) = (Vec::new(), Vec::new(), Vec::new());
    for &lead in &leads {
        let member = |variant: usize| {
            z[variant] = random.random_range(0.0..12.0);
            Member {
                variant: VariantIndex(variant),
                r2_to_lead: random.random(),
                pip: random.random(),
                alpha: 0.0,
            }
        };
        let proxies: Vec<_> = (lead - 1000..lead + 1000).step_by(4).map(member).collect();
        let run = lead - 1000..lead + 1000;
        let own = z[run.clone()].iter().map(|&z| z as f32).collect();
        let evidence = SignalEvidence { z: own, ..Default::default() };
        details.push(SignalDetail { locus: loci.len(), evidence, variance_explained: 1e-4 });
        loci.push(Locus { extent: Extent(vec![run]), probability: 1.0, signals: 1 });
        let (lead, set) = (proxies[250], proxies[200..300].to_vec());
        let (beta, standard_error) = (0.3, 0.03);
        signals.push(Signal {
            lead,
            beta,
            standard_error,
            chi_square: None,
            freedom: None,
            probability: 1.0,
            set,
            proxies,
        });
    }
    // Every other cell is the most that a screen can cost.
    let screen = ManhattanRaster::new(&Axis::new(&sites), &z, |z| 2.0 * ((z * 6.2) % 21.0).floor());
    let iteration = Iteration {
        mixture: Mixture { pi0: 0.99, effect: Zellner { g: 20.0 } },
        screen,
        searched: 2500,
        model: leads.into_iter().map(VariantIndex).collect(),
        gain: 0.0,
    };

    let model = json!({
        "kappa": [0.2], "kappa_standard_errors": [0.1], "dispersion": 1.0, "random_effects": ["kinship"], "coefficients": { "intercept": 0.1 },
        "converged": true, "steps": 5,
    });
    let round = json!({ "pi0": 0.99, "g": 20.0, "candidates": 2500, "model": vec![""; SIGNALS] });
    let summary = json!({
        "analysis": "run", "version": "1", "trait": "height", "family": "count", "samples": 10_000,
        "variants": variants, "dropped_samples": {}, "dropped_variants": {}, "signals": SIGNALS, "warnings": [],
        "null_model": model, "final_model": model, "iterations": vec![round; 20],
        "settings": { "method": { "coverage": 0.95 } },
    });
    let (signals, details, loci, iterations) = (&signals, &details, &loci, &vec![iteration; 20]);
    let report =
        association(&sites, &z, Mapped { signals, details, loci, iterations, genes: None });
    let page = render(
        "page.html",
        context! { command => "fineloci run", forest => (), unresolved => (), summary => Serde(summary), ..report },
    )
    .unwrap();
    assert!(page.contains("href=\"#signal-200\"") && page.contains("<td>5000<"));
    assert_eq!(page.matches("<article").count(), 200 + 20);
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
}

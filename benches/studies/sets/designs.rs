//! The architectures, and the cohorts that they are put on.

pub struct Design {
    pub name: &'static str,
    pub traits: Traits,
    pub replicates: usize,
    /// The least ratio of true sets to the competitor's.
    pub gain: Option<f64>,
}

pub enum Traits {
    Biobank(Biobank),
    /// One to three causal variants, in a file that holds one region of real genotypes.
    Regions,
}

/// A sixtieth of a biobank. People, genome and causal variants shrink together, so that each locus has the
/// evidence that it would have among 480,000 people.
#[derive(Clone, Copy, Debug)]
pub struct Biobank {
    pub architecture: Architecture,
    pub hazard: Option<Hazard>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hazard {
    Relatives,
    /// The analysis sees calls with errors, and the trait the true ones.
    ImputationError,
    /// The analysis lacks a third of the causal variants.
    LeftOut,
}

#[derive(Clone, Copy, Debug)]
pub struct Architecture {
    pub causal: usize,
    pub heritability: f64,
    /// The relative variances of effects on standardised genotypes, each with its share of the causal variants.
    pub mixture: &'static [(f64, f64)],
    /// For a disease, the share of people with the highest liability who have it.
    pub prevalence: Option<f64>,
}

const HEIGHT: Architecture = Architecture {
    causal: 200,
    heritability: 0.5,
    mixture: &[(1., 0.8), (5., 0.2)],
    prevalence: None,
};
const LIPID: Architecture = Architecture {
    causal: 60,
    heritability: 0.25,
    mixture: &[(1., 0.6), (10., 0.33), (100., 0.07)],
    prevalence: None,
};
const BMI: Architecture = Architecture {
    causal: 3000,
    heritability: 0.4,
    mixture: &[(1., 0.98), (30., 0.02)],
    prevalence: None,
};
const DISEASE: Architecture =
    Architecture { causal: 120, heritability: 0.35, prevalence: Some(0.15), ..HEIGHT };

pub const ALL: &[Design] = &[
    biobank("biobank-height", HEIGHT, None).gaining(1.3),
    biobank("biobank-lipid", LIPID, None).gaining(1.),
    biobank("biobank-bmi", BMI, None),
    biobank("biobank-disease", DISEASE, None).gaining(1.3),
    biobank("biobank-relatives-height", HEIGHT, Some(Hazard::Relatives)).gaining(1.3),
    biobank("biobank-relatives-disease", DISEASE, Some(Hazard::Relatives)).gaining(1.3),
    biobank("biobank-errors-height", HEIGHT, Some(Hazard::ImputationError)).gaining(1.3),
    biobank("biobank-errors-lipid", LIPID, Some(Hazard::ImputationError)).gaining(1.),
    biobank("biobank-untyped-height", HEIGHT, Some(Hazard::LeftOut)).gaining(1.3),
    biobank("biobank-untyped-lipid", LIPID, Some(Hazard::LeftOut)).gaining(1.),
    Design { name: "regions", traits: Traits::Regions, replicates: 120, gain: Some(1.) },
];

const fn biobank(name: &'static str, architecture: Architecture, hazard: Option<Hazard>) -> Design {
    Design {
        name,
        traits: Traits::Biobank(Biobank { architecture, hazard }),
        replicates: 4,
        gain: None,
    }
}

impl Design {
    const fn gaining(self, gain: f64) -> Self {
        Self { gain: Some(gain), ..self }
    }

    pub fn family(&self) -> &'static str {
        match self.traits {
            Traits::Biobank(it) if it.architecture.prevalence.is_some() => "binary",
            _ => "gaussian",
        }
    }

    /// Where causal variants are left out, their proxies rightly take their PIPs.
    pub fn bounds_pips(&self) -> bool {
        matches!(self.traits, Traits::Biobank(it) if it.hazard != Some(Hazard::LeftOut))
    }
}

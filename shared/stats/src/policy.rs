//! Choices and thresholds that decide a result, each with its reason.

/// The choices in which `--selection published` and `--selection calibrated` differ. Thresholds that
/// both share are its constants.
#[derive(Clone, Copy)]
pub struct Policy {
    /// Whether a heavy-tailed trait is replaced by normal scores. Its outliers would make signals.
    pub normalises_tails: bool,
    /// Whether axes of ancestry that the trait follows become covariates. One kappa cannot hold them.
    pub adjusts_for_ancestry: bool,
    /// Whether associated variants take missing calls from proxies. At the mean, they lose to copies.
    pub imputes_from_proxies: bool,
    /// The z beyond which a saddlepoint replaces the normal tail, which few cases make too thin.
    pub saddlepoint_z: f64,
    /// The same after the first screen, when only variants that could reach the pool matter.
    pub later_saddlepoint_z: f64,
    /// The least g that models are scored with. With few signals, its estimate says little.
    pub min_g: f64,
    /// Whether the prior on a model's size is the screen's pi0, which counts each proxy as a signal.
    pub takes_size_from_screen: bool,
    /// Whether each locus is searched on its own, under the baseline's fit. If not, one screen's candidates are
    /// searched together, under a fit that holds them.
    pub searches_loci: bool,
    /// Whether a lead of large effect is judged by its likelihood, since its Wald statistic collapses.
    pub refits_large_effects: bool,
    /// Whether the first screen leaves each variant's locus out of the kinship, which would absorb its signal.
    pub leaves_locus_out: bool,
    /// Whether the signals are found in the posterior. The best model misses one that many proxies share.
    pub samples_signals: bool,
}

impl Policy {
    pub const CALIBRATED: Self = Self {
        normalises_tails: true,
        adjusts_for_ancestry: true,
        imputes_from_proxies: true,
        saddlepoint_z: 2.0,
        later_saddlepoint_z: 3.0,
        min_g: 10.0,
        takes_size_from_screen: false,
        searches_loci: true,
        refits_large_effects: true,
        leaves_locus_out: true,
        samples_signals: true,
    };

    /// GINA-X as its paper has it.
    pub const PUBLISHED: Self = Self {
        normalises_tails: false,
        adjusts_for_ancestry: false,
        imputes_from_proxies: false,
        saddlepoint_z: f64::INFINITY,
        later_saddlepoint_z: f64::INFINITY,
        min_g: 1.0,
        takes_size_from_screen: true,
        searches_loci: false,
        refits_large_effects: false,
        leaves_locus_out: false,
        samples_signals: false,
    };
}

/// The screen and the search.
impl Policy {
    /// With more of the variants associated than this leaves, a screen cannot tell its null.
    pub const MIN_PI0: f64 = 0.75;
    /// Most traits settle in three. Annotations are learned by half of these, settled or not.
    pub const MAX_ITERATIONS: usize = 20;
    /// More than any trait is known to have.
    pub const MAX_SIGNALS: usize = 20_000;
    /// The odds of entering the model at which a variant, or a pair, gets a locus. A hundred proxies
    /// with these odds make a signal together.
    pub const LOCUS_ODDS: f64 = 0.01;
    /// The odds at which a locus that has settled is searched again.
    pub const REOPENING_ODDS: f64 = 0.5;
    /// What a change must gain rises by this in each iteration, so that near-ties cannot go on swapping.
    pub const GAIN_PER_ITERATION: f64 = 0.2;
    /// The iterations end when fewer loci change than one for so many leads. The sampler finds the rest.
    pub const LEADS_PER_CHANGE: usize = 10;
    /// A locus's pool takes this many variants beside the leads,
    pub const LOCUS_POOL: usize = 12;
    /// or the published rule's one pool this many,
    pub const GENOME_POOL: usize = 640;
    /// and this many more for each lead.
    pub const POOL_PER_LEAD: usize = 4;
    /// A candidate whose best move loses this much of the score is not worth a row of G.
    pub const HOPELESS_LOSS: f64 = 12.0;
    /// A variant is collinear with leads that leave less than this share of its variance. What is left
    /// rests on a few people, and on the rounding of G.
    pub const COLLINEAR: f64 = 2e-3;
    /// The r² below which the published rule fits two candidates together. More would be near singular.
    pub const LOOSE_R2: f64 = 0.1;
    /// A masked pair has one variant beyond this z. Starting from the rest would cost twenty times as much.
    pub const PAIR_ANCHOR_Z: f64 = 2.0;
    /// Beyond this r², a pair's difference rests on too few people to be trusted.
    pub const MAX_PAIR_R2: f64 = 0.95;
    /// Below this z, missing calls cost a chi-square of less than 1 under the default `--geno`.
    pub const IMPUTED_Z: f64 = 4.0;
}

/// Loci.
impl Policy {
    /// The r² to a lead from which a variant is its proxy. A weaker one keeps too little of its chi-square.
    pub const PROXY_R2: f64 = 0.1;
    /// The r² from which a variant may take most of a lead's posterior, so that no cut may part them.
    pub const CLOSE_R2: f64 = 0.5;
    /// The r² from which two leads could be one signal, or each hide the other, so that they share a locus.
    pub const LINKED_R2: f64 = 0.25;
    /// The r² from which a variant is a lead's copy, but for rounding.
    pub const COPY_R2: f64 = 1.0 - 1e-4;
    /// Variants on each side of a lead that belong to its locus whatever their r². A lead may tag the
    /// difference between two causal variants, and be a proxy of neither.
    pub const LOCUS_NEIGHBOURS: usize = 20;
    /// The search for a lead's proxies ends after a gap of so many variants and so many bases,
    pub const PROXY_GAP: (usize, u32) = (64, 150_000);
    /// or at so many of both from the lead's shard.
    pub const PROXY_REACH: (usize, u32) = (256, 2_000_000);
    /// A single region is one locus up to so many variants.
    pub const MAX_REGION_VARIANTS: usize = 50_000;
    /// The most variants that `ld` takes. Their table is 4 GB of text.
    pub const MAX_LD_VARIANTS: usize = 20_000;
    /// The z of p = 5e-8. A variant beyond it has a line in the table of loci, signal or not.
    pub const GENOME_WIDE_Z: f64 = 5.451_310_437_845_479;
    /// A locus with more anchors is cut if it can be, since its work grows with their square.
    pub const MAX_LOCUS_ANCHORS: usize = 12;
    /// The kinship variants on each side that count as a locus's own: so many, and so many bases.
    pub const KINSHIP_MARGIN: (usize, u32) = (16, 500_000);
    /// The most kinship variants in 500 kb, unless that would leave fewer than the second number in all.
    /// A human genome's 100,000 are a quarter as dense, and more would only repeat each other.
    pub const MAX_KINSHIP_DENSITY: (usize, usize) = (64, 6000);
    /// The share of a variance that those may absorb unnoticed.
    pub const NEGLIGIBLE_ABSORPTION: f64 = 0.01;
    /// Below this chi-square beside the leads, a variant that is no proxy has too small a PIP to move others'.
    pub const IN_PLAY_CHI_SQUARE: f64 = 4.0;
}

/// The posterior.
impl Policy {
    /// The variances that an effect may have, over its sampling variance. The kinship holds smaller ones.
    pub const SLABS: [f64; 7] = [8.0, 32.0, 128.0, 512.0, 2048.0, 8192.0, 32768.0];
    /// Their shares before any is learned, which count for as much as so many effects.
    pub const SLAB_SHARES: [f64; 7] = [0.2, 0.35, 0.25, 0.1, 0.05, 0.03, 0.02];
    pub const PRIOR_EFFECTS: f64 = 4.0;
    /// `further` starts at one variant a locus, as firmly as if so many loci had shown it.
    pub const PRIOR_LOCI: f64 = 3.0;
    /// The steps of EM after each iteration. More would outrun the draws that they reweight.
    pub const PRIOR_STEPS: usize = 12;
    /// Two variants with a higher r² are not both causal. The data could not say, and one's PIP would count twice.
    pub const MAX_CAUSAL_R2: f64 = 0.99;
    /// The most variants that a locus's sampler draws from: so many, or so many for each lead if that is more.
    pub const MAX_SAMPLED: (usize, usize) = (2000, 100);
    /// In choosing those, a variant with this chi-square beside the leads is as promising as a lead's copy.
    pub const ENTRY_CHI_SQUARE: f64 = 20.0;
    /// The slots beyond a locus's leads, at least, and the most that its prior adds to those.
    pub const MIN_SPARE_SLOTS: usize = 3;
    pub const MAX_SPARE_SLOTS: usize = 40;
    /// The sweeps that are thrown away. The sampler starts from the best model, so few are needed.
    pub const WARM_UP: usize = 5;
    /// The prior is learned from runs this many times shorter, since it rests on all loci.
    pub const SWEEPS_PER_TALLIED: usize = 8;
    /// A locus's sweeps, times its slots and its variants in play, within the two bounds below.
    pub const SAMPLER_WORK: usize = 1_000_000;
    pub const MIN_SWEEPS: usize = 240;
    pub const MAX_SWEEPS: usize = 1500;
    /// A drawn variant counts towards a signal from this chi-square. Where causal variants are dense, any
    /// stretch holds one by chance.
    pub const MIN_SIGNAL_CHI_SQUARE: f64 = 10.0;
    /// A less probable signal is left to the tables of loci and of PIPs. It would rest mostly on the prior
    /// of further causal variants, which a few loci cannot pin down.
    pub const MIN_SIGNAL_PROBABILITY: f64 = 0.8;
    /// A set takes no variant with a lower r² to its lead, if closer ones can hold its coverage. It is SuSiE's
    /// purity of 0.5, squared, below which readers discard a whole set.
    pub const PURE_R2: f64 = 0.25;
    /// Loci are dealt into so many folds, each of which costs a fit of the annotations.
    pub const ANNOTATION_FOLDS: usize = 10;
}

/// The audit of approximate variances.
impl Policy {
    /// They give a spread to within a tenth of itself.
    pub const AUDITED_VARIANTS: usize = 48;
    /// So many will do if they pass twice over, since each costs a solve.
    pub const FIRST_AUDITED: usize = 18;
    /// The spread of log variances that passes. It leaves z within about a third of this at the median.
    pub const AUDIT_SPREAD: f64 = 0.01;
    /// The same in a large cohort, where the next rank would cost more than all the rest of the analysis.
    pub const AUDIT_SPREAD_IF_LARGE: f64 = 0.015;
    /// The same for the later screens, which only choose the variants that get a locus. It moves a
    /// chi-square of 20 by about 1, and their bar lies 9 below what a lead needs.
    pub const ROUGH_SPREAD: f64 = 0.05;
    /// A higher rank that leaves this share of the spread shows that no rank in reach helps.
    pub const MAX_LEFT_BY_RANK: f64 = 0.8;
    /// The relative error of a kinship's product with a vector that is rounded to one byte.
    pub const ROUGH_PRODUCT_ERROR: f64 = 0.005;
    /// A fit starts from at least this share of the last kappa, since leads in LD explain less than their sum.
    pub const MIN_START_KAPPA: f64 = 0.2;
}

/// Leads of large effect.
impl Policy {
    /// The effect on the link scale from which an uncommon variant's Wald statistic may collapse.
    pub const LARGE_EFFECT: f64 = 1.5;
    /// A lead with this Wald chi-square is safe in the model, collapsed or not.
    pub const SAFE_WALD: f64 = 100.0;
    /// From this effect on, one allele takes a person from one end of the risk scale to the other, and
    /// the linearised model misjudges each person in whom a proxy differs, however common the variant.
    pub const PENETRANT_EFFECT: f64 = 4.0;
    /// The chi-square that a rival must gain to take its place. Copies differ by less, through rounding.
    pub const MIN_SWAP_GAIN: f64 = 0.1;
    /// The error, in standard errors, that one scoring step may have in the scan's `beta`. It adds a
    /// quarter of a percent to the estimate's mean squared error.
    pub const MAX_STEP_ERROR: f64 = 0.05;
}

/// Quantitative traits with heavy tails.
impl Policy {
    /// The normal quantile at which a tail begins. Nearer the middle, a trait's shape makes no false signal.
    pub const TAIL_START: f64 = 2.0;
    /// The summed squares by which residuals may stand outside their normal quantiles. A few normal
    /// traits in a thousand exceed it, and so does one person who is two deviations too far out.
    pub const MAX_TAIL_EXCESS: f64 = 4.0;
    /// If more of the people than this share one value, their residuals are ranked by the covariates alone.
    pub const MAX_TIED_SHARE: f64 = 0.1;
    /// The chi-square by which the trait's own scores must leave a more even spread than its residuals'
    /// do. The two differ little where effects are small, and then the residuals' are the simpler to read.
    pub const MIN_EVENNESS_GAIN: f64 = 9.0;
    /// A variant shapes a trait if its chi-square is beyond chance in any genome,
    pub const SHAPING_CHI_SQUARE: f64 = 36.0;
    /// and it explains this share of the variance. Thousands of smaller ones only add a normal part.
    pub const SHAPING_SHARE: f64 = 0.005;
}

/// Counts.
impl Policy {
    /// The z by which counts must be less variable than Poisson's law before a dispersion is estimated.
    /// Poisson counts pass it about once in a thousand traits.
    pub const UNDERDISPERSION_Z: f64 = 3.0;
}

/// Calls that are missing by trait.
impl Policy {
    /// A p-value of about 1e-4. A false association is seldom much stronger than the missingness that
    /// makes it, so this leaves room for calls that are missing at random beside those.
    pub const MISSINGNESS_CHI_SQUARE: f64 = 15.0;
    /// The variants that it takes to tell how missing calls usually follow the trait.
    pub const MIN_BACKGROUND_VARIANTS: usize = 100;
    /// Genome-wide significance. A variant that keeps it whatever its missing calls hide is a real signal,
    /// and one whose missingness and association together fall short of it is chance.
    pub const SIGNIFICANT_CHI_SQUARE: f64 = 30.0;
}

/// Axes of ancestry.
impl Policy {
    /// The axes of the model's own kinship that are tested. Its random effect holds the rest.
    pub const KINSHIP_AXES: usize = 10;
    /// The axes that are tested where no random effect is known to hold ancestry.
    pub const GENOTYPE_AXES: usize = 20;
    /// The variants that those are found from. They place people to within 5% where Fst is 0.001.
    pub const AXIS_VARIANTS: usize = 20_000;
    /// The megabases that variants must cover to show ancestry or relatives. In a single region, axes
    /// are haplotypes, and strangers who share one look related.
    pub const MIN_GENOME_MEGABASES: usize = 20;
    /// The chi-square from which the trait follows an axis.
    pub const FOLLOWED_CHI_SQUARE: f64 = 9.0;
    /// The median of `n r²` with the kinship's variants, from which an axis spans the genome. It is five
    /// times that of a random direction. An axis below it may be one long haplotype, whose signal it would hide.
    pub const GENOME_WIDE: f64 = 2.3;
    /// The share of an axis that the covariates must leave.
    pub const MIN_UNEXPLAINED_AXIS: f64 = 0.1;
}

/// Priors that are learned from the trait.
impl Policy {
    /// What is taken off the number of causal variants that the PIPs expect, before it sets the prior. That
    /// number feeds on itself, and left whole it makes a call in 7% of traits that have no causal variant.
    pub const CAUSAL_DISCOUNT: f64 = 0.25;
    /// The fewest that a prior expects. At zero, no evidence could raise it again.
    pub const MIN_EXPECTED_CAUSAL: f64 = 0.1;
}

/// Molecular traits.
impl Policy {
    /// Fewer traits' counts add up to a library size in which one trait's own QTL shows.
    pub const MIN_LIBRARY_TRAITS: usize = 100;
    /// The most people whose kinship is decomposed. That takes minutes, and grows with their cube.
    pub const MAX_DECOMPOSED: usize = 8192;
    /// The g that a window's leads are chosen with: that of a signal that is just found.
    pub const WINDOW_G: f64 = 32.0;
    /// The causal variants that the search of a window expects. It is lenient, so that any signal that
    /// could be reported is taken out of the residual variance.
    pub const SEARCHED_CAUSAL: f64 = 10.0;
    /// Each fit lowers the residual variance, which may show further leads. Few traits need a fourth.
    pub const MAX_WINDOW_FITS: usize = 5;
    /// Below this chi-square, a lead's probability rests on how its residual variance was estimated.
    pub const SURE_CHI_SQUARE: f64 = 60.0;
    /// The nearest band of distances from a trait, in bases. Each further band ends twice as far away.
    pub const NEAREST_BAND: u32 = 2000;
    /// Before any signal is seen, distance does not matter, as firmly as if so many signals had shown it.
    pub const EVEN_SIGNALS: f64 = 4.0;
    /// An effect of fewer standard errors is faint. The false discovery rate counts a trait that has only
    /// such as false, since normal slabs presume many, whether or not there are any.
    pub const FAINT_EFFECT: f64 = 2.0;
    /// A lower PIP is written only on request. Such are nearly all, and hold no one's interest.
    pub const MIN_LISTED_PIP: f64 = 1e-3;
}

/// Many traits across the genome.
impl Policy {
    /// From so many traits, what they share is worth making: a kinship matrix costs about ten traits' products.
    pub const MANY_TRAITS: usize = 16;
    /// The share of everyone that a trait must have, for their kinship, basis and LD to serve it.
    pub const SHARED_PEOPLE: f64 = 0.5;
    /// The most people in the kinship matrix that they share. It takes 1.6 GB to make.
    pub const MAX_SHARED_MATRIX: usize = 16_384;
    /// The most kinship variants in a window, on average, whose LD is kept; unless all takes fewer cells than the
    /// second number. The default kinship has 70 in a human genome.
    pub const MAX_SHARED_LD: (usize, usize) = (256, 1 << 24);
    /// The windows in which a shared screen is held against the trait's own. They cost a hundredth of that.
    pub const AUDITED_WINDOWS: usize = 16;
}

/// Colocalisation.
impl Policy {
    /// The share of each signal's posterior that must be on variants that both traits have, as in R's
    /// coloc. With less, the few that are left would decide between h3 and h4.
    pub const MIN_OVERLAP: f64 = 0.5;
    /// The h4 over which two signals are called shared, and the h3 over which they are distinct. It is the field's usual bar.
    pub const COLOCALISED: f64 = 0.8;
    /// The signals on each side that the index of several traits compares one with. Those that share a
    /// variant peak close together, so they are joined through their neighbours.
    pub const SHARING_NEIGHBOURS: usize = 64;
}

/// Polygenic scores.
impl Policy {
    /// If more of the other variants are on the other strand, so may an A/T or a C/G be, and it is left out.
    /// Fewer are slips in one of the files.
    pub const MAX_FLIPPED_SHARE: f64 = 0.05;
    /// The share of the squared weights whose loss is worth a warning. A score's r² falls by about as much.
    pub const MAX_LOST_WEIGHT: f64 = 0.1;
}

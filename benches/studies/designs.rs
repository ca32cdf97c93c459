//! The cohorts and traits that are studied.

#[derive(Clone, Copy)]
pub enum Source {
    /// A mosaic of the people in GEMMA's example `HLC`.
    Mosaic,
    /// `simulate`'s own model, which has rare variants.
    Coalescent,
    /// GEMMA's example `mouse_hs1940`, as it is.
    Mice,
}

#[derive(Clone, Copy)]
pub struct Cohort {
    pub name: &'static str,
    pub source: Source,
    /// For `simulate`.
    pub arguments: &'static str,
}

#[derive(Clone)]
pub struct Design {
    pub name: &'static str,
    pub cohort: Cohort,
    /// For `simulate`.
    pub arguments: String,
    /// The cohort as the analysis sees it, if that is not as the trait does.
    pub seen: Option<Cohort>,
    /// For `run`.
    pub analysis: &'static str,
    pub replicates: usize,
    /// How many of them the competitor gets too.
    pub compared: usize,
    /// How many `--selection published` gets too.
    pub published: usize,
}

/// What `simulate` is asked for in a design whose traits are also analysed with each annotation.
pub const ANNOTATED: &str = "--annotated 2% --annotated-causal 0.5";

const SMALL: Cohort = Cohort {
    name: "small",
    source: Source::Mosaic,
    arguments: "--samples 2772 --variants 60000 --families 100 --populations 3 --fst 0.005",
};
const TYPED: Cohort = Cohort {
    name: "typed",
    source: Source::Mosaic,
    arguments: "--samples 2772 --variants 269000 --donor-missing mean \
                --families 100 --populations 3 --fst 0.005",
};
const LARGE: Cohort = Cohort {
    name: "large",
    source: Source::Mosaic,
    arguments: "--samples 20000 --variants 30000 --families 500 --populations 3 --fst 0.002",
};
const SMALL_WITH_GAPS: Cohort = Cohort {
    name: "small-gaps",
    source: Source::Mosaic,
    arguments: "--samples 2772 --variants 60000 --families 100 --populations 3 --fst 0.005 \
                --donor-missing keep",
};
const LARGE_WITH_GAPS: Cohort = Cohort {
    name: "large-gaps",
    source: Source::Mosaic,
    arguments: "--samples 20000 --variants 30000 --families 500 --populations 3 --fst 0.002 \
                --donor-missing keep",
};
const STRATIFIED: Cohort = Cohort {
    name: "stratified",
    source: Source::Mosaic,
    arguments: "--samples 2772 --variants 40000 --families 100 --populations 3 --fst 0.03",
};
const SEQUENCED: Cohort = Cohort {
    name: "sequenced",
    source: Source::Coalescent,
    arguments: "--samples 20000 --variants 30000 --genome-mb 200 --spectrum sequence --maf 0.001 \
                --families 500 --populations 3 --fst 0.002",
};
const MICE: Cohort = Cohort { name: "mice", source: Source::Mice, arguments: "" };

/// Keeps every causal variant in the analysis.
const GAPS: &str = "--geno 0.1";
pub const RARE_VARIANTS: &str = "--maf 0.001";

impl Design {
    pub fn new(name: &'static str, cohort: Cohort, replicates: usize, arguments: &str) -> Self {
        let arguments = format!("--random-causal {arguments}");
        Self {
            name,
            cohort,
            seen: None,
            arguments,
            analysis: "",
            replicates,
            compared: 0,
            published: 0,
        }
    }

    pub fn analysed(self, analysis: &'static str) -> Self {
        Self { analysis, ..self }
    }

    pub fn seen_as(self, seen: Cohort) -> Self {
        Self { seen: Some(seen), ..self }
    }

    fn compared(self, compared: usize) -> Self {
        Self { compared, ..self }
    }

    fn published(self, published: usize) -> Self {
        Self { published, ..self }
    }
}

/// A list of effects, several times over.
pub fn repeated(effects: &str, times: usize) -> String {
    format!("--effects {}", vec![effects; times].join(","))
}

pub fn all() -> Vec<Design> {
    let new = Design::new;
    let effects_1 =
        |large: f64| format!("{} --fixed-signs", repeated(&format!("{large},{}x3", large / 4.), 5));
    let study_1 =
        |name, large| new(name, SMALL, 100, &effects_1(large)).published(100).compared(10);
    let typed = |name, large| new(name, TYPED, 40, &effects_1(large)).published(40).compared(4);
    let linked = |name, arguments: &str| new(name, SMALL, 50, arguments).compared(10);
    let study_2 = repeated("0.222,0.11,0.168,0.13,0.15,0.11,0.2,0.13", 2);
    let study_3 = repeated("0.6,0.55,0.2,0.1", 6);
    let rare = "--prevalence 0.01 --causal-maf 0.002 --causal-max-maf 0.01 --fixed-signs";
    let stratified = "--population-effect 2";
    vec![
        study_1("study1-a", 1.2),
        study_1("study1-b", 1.6),
        study_1("study1-c", 2.0),
        study_1("study1-d", 2.4),
        typed("typed-a", 1.2),
        typed("typed-b", 1.6),
        typed("typed-c", 2.0),
        typed("typed-d", 2.4),
        new("study2", LARGE, 8, &format!("{study_2} --causal-maf 0.1 --prevalence 0.45"))
            .published(4)
            .compared(4),
        new(
            "study3",
            LARGE,
            8,
            &format!(
                "{study_3} --per-locus 4 --opposed --min-r2 0.5 --max-r2 0.95 --prevalence 0.45"
            ),
        )
        .published(4)
        .compared(4),
        new("study4", LARGE, 20, "--causal 0").published(4).compared(4),
        new("rare", SEQUENCED, 30, &format!("{rare} --effects 3,2.5,2,2.5,3"))
            .analysed(RARE_VARIANTS),
        new("sparse-counts", SMALL, 50, "--family count --mean-count 0.1 --causal 6"),
        new(
            "overdispersed",
            SMALL,
            50,
            "--family count --mean-count 5 --overdispersion 3 --causal 6 --strength 10",
        ),
        linked("linked-2-same", "--per-locus 2 --effects 0.5x10"),
        linked("linked-2-opposed", "--per-locus 2 --opposed --effects 1x10"),
        linked("linked-3-same", "--per-locus 3 --effects 0.4x12"),
        linked("linked-3-opposed", "--per-locus 3 --opposed --effects 0.8x12"),
        new("equal-60", SMALL, 10, "--effects 0.7x60 --causal-maf 0.2"),
        new("polygenic", SMALL, 50, &format!("{} --kappa 1", repeated("1.2,0.1x59", 5))),
        new("stratified", STRATIFIED, 30, &format!("{stratified} --causal 6 --strength 11")),
        new("mice", MICE, 30, "--causal 5 --strength 15 --kappa 1"),
        new("missing-small", SMALL, 40, &effects_1(2.4)).seen_as(SMALL_WITH_GAPS).analysed(GAPS),
        new("missing-large", LARGE, 8, "--effects 0.6x20").seen_as(LARGE_WITH_GAPS).analysed(GAPS),
        new("annotated", SMALL, 30, &format!("{} {ANNOTATED}", effects_1(1.6))),
        new("null-binary", SMALL, 60, "--causal 0"),
        new("null-rare", SEQUENCED, 40, "--causal 0 --prevalence 0.01").analysed(RARE_VARIANTS),
        new("null-counts", SMALL, 60, "--causal 0 --family count"),
        new(
            "null-overdispersed",
            SMALL,
            60,
            "--causal 0 --family count --mean-count 5 --overdispersion 3",
        ),
        new("null-stratified", STRATIFIED, 40, &format!("{stratified} --causal 0")),
        new("null-mice", MICE, 40, "--causal 0 --kappa 1"),
    ]
}

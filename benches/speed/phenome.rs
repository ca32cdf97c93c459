//! Many traits across the genome, each with its own missing people.

use std::{fs, path::PathBuf, process::Command};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    Result, cases::Case, cluster::Cluster, cohorts::Cohort, common::column, measure::Usage,
    session::Session,
};

pub const CASES: &[Case] = &[
    Case {
        name: "phenome",
        about: "128 quantitative traits on 10,000 people x 100,000 variants, beside one alone",
        run: |session| beside_one(session, "gaussian", 0.15),
    },
    Case {
        name: "phenome-binary",
        about: "the same with binary traits",
        run: |session| beside_one(session, "binary", 0.35),
    },
    Case {
        name: "phenome-wide",
        about: "500 traits on 10,000 people x 591,000 variants",
        run: wide,
    },
    Case {
        name: "phenome-cluster",
        about: "the 128 quantitative traits through `submit`, to one-thread workers",
        run: on_cluster,
    },
];

/// A table of the traits `t1` and so on, beside `age` and `sex`. Each lacks its own 2% to 10% of the people.
pub fn traits(session: &Session, cohort: &Cohort, count: usize, design: &str) -> Result<PathBuf> {
    let named = |name: &str| Ok([vec![name.to_owned()], column(&cohort.traits(), name)?].concat());
    let mut columns = ["IID", "age", "sex"].map(named).into_iter().collect::<Result<Vec<_>>>()?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for number in 1..=count {
        let arguments = format!("{design} --seed {}", number + 1);
        let simulated = session.trait_on(cohort.bfile.clone(), "-one-of-many", &arguments)?;
        let (values, lacking) =
            (column(&simulated.traits(), "trait")?, random.random_range(0.02..0.1));
        let cells =
            values.into_iter().map(|it| if random.random_bool(lacking) { "NA".into() } else { it });
        columns.push([format!("t{number}")].into_iter().chain(cells).collect());
    }
    let line =
        |row: usize| Vec::from_iter(columns.iter().map(|it| it[row].as_str())).join("\t") + "\n";
    let table = session.scratch("traits.tsv");
    fs::write(&table, (0..columns[0].len()).map(line).collect::<String>())?;
    Ok(table)
}

struct Phenome {
    cohort: Cohort,
    table: PathBuf,
    family: &'static str,
    traits: usize,
}

impl Phenome {
    fn new(
        session: &Session,
        variants: usize,
        traits: usize,
        family: &'static str,
    ) -> Result<Self> {
        let [samples, variants, traits] =
            [10_000, variants, traits].map(|it| it / session.options.shrink);
        let arguments = format!("--samples {samples} --variants {variants}");
        let cohort = session.custom(&format!("-phenome-{variants}"), &arguments)?;
        let table =
            self::traits(session, &cohort, traits, &format!("--family {family} --causal 20"))?;
        Ok(Self { cohort, table, family, traits })
    }

    fn arguments(&self, names: &str) -> String {
        format!("run {names} --family {} --covar-name age,sex", self.family)
    }

    fn with_files(&self, mut command: Command) -> Command {
        command.arg("--bfile").arg(&self.cohort.bfile).arg("--pheno").arg(&self.table);
        command
    }

    fn run(&self, session: &Session, names: &str) -> Command {
        self.with_files(session.fineloci(&self.arguments(names)))
    }

    /// Each trait's share of the time, beside the memory of all.
    fn time(&self, session: &Session) -> Result<Usage> {
        self.cohort.warm()?;
        let out = session.scratch("phenome");
        let all = session.measure(self.run(session, "--all-pheno").arg("--out").arg(&out))?;
        fs::remove_dir_all(out)?;
        session.show(&format!("fineloci run, {} traits", self.traits), all);
        let [wall_seconds, cpu_seconds] =
            [all.wall_seconds, all.cpu_seconds].map(|it| it / self.traits as f64);
        let each = Usage { wall_seconds, cpu_seconds, ..all };
        session.show("each of them", each);
        Ok(each)
    }
}

fn beside_one(session: &Session, family: &'static str, most: f64) -> Result<()> {
    const ALONE: usize = 3;
    let (phenome, mut alone) = (Phenome::new(session, 100_000, 128, family)?, 0.0);
    phenome.cohort.warm()?;
    for number in 1..=ALONE {
        let mut run = phenome.run(session, &format!("--pheno-name t{number}"));
        alone +=
            session.time(&format!("fineloci run, t{number} alone"), &mut run, None)?.cpu_seconds;
    }
    let each = phenome.time(session)?.cpu_seconds;
    session.judge("CPU time / that of one alone", each * ALONE as f64 / alone, Some(most));
    Ok(())
}

fn wide(session: &mut Session) -> Result<()> {
    let each = Phenome::new(session, 591_000, 500, "gaussian")?.time(session)?;
    session.judge_usage(each, 0.12, None);
    Ok(())
}

fn on_cluster(session: &mut Session) -> Result<()> {
    let phenome = Phenome::new(session, 100_000, 128, "gaussian")?;
    phenome.cohort.warm()?;
    let mut cluster = Cluster::start(session, &phenome.cohort, session.threads, "")?;
    let submit = cluster.command(&format!("submit {}", phenome.arguments("--all-pheno")));
    let usage = cluster.time(phenome.with_files(submit), "together")?;
    session.show(&format!("cluster, one-thread workers: {}", session.threads), usage);
    let share = cluster.coordinator_cpu_seconds()? / usage.cpu_seconds;
    session.judge("coordinator's share of CPU time", share, None);
    Ok(())
}

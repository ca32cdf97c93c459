//! What the cases of one benchmark run share.

use std::{collections::HashMap, env, fs, num::NonZero, path::PathBuf, process::Command, thread};

use tempfile::TempDir;

use crate::{
    Options, Result,
    cohorts::{Cohort, Size},
    measure::{Process, Usage},
    peers::Peer,
    report,
};

pub struct Session {
    pub options: Options,
    pub threads: usize,
    scratch: TempDir,
    /// CPU seconds; absent without plink2.
    pub yardstick: Option<f64>,
    /// The plain `run` of each cohort that has had one.
    baselines: HashMap<&'static str, Usage>,
}

impl Session {
    /// Describes the machine and measures the yardstick.
    pub fn start(options: Options) -> Result<Self> {
        fs::create_dir_all(&options.cohorts)?;
        let scratch = tempfile::Builder::new().prefix("scratch-").tempdir_in(&options.cohorts)?;
        let threads = options
            .threads
            .map_or_else(|| thread::available_parallelism().map(NonZero::get), |n| Ok(n.get()))?;
        let mut session = Self {
            yardstick: options.yardstick,
            options,
            threads,
            scratch,
            baselines: HashMap::new(),
        };

        let cpus = fs::read_to_string("/proc/cpuinfo")?;
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        println!("{}, {threads} threads", model.map_or("unnamed processor", |(_, name)| name));
        if let Ok(kernels) = env::var("OPENBLAS_CORETYPE") {
            println!(
                "note: OPENBLAS_CORETYPE={kernels} sets the peers' speed, and so the yardstick"
            );
        }
        if let Some(seconds) = session.yardstick {
            println!("yardstick: {seconds} s of CPU time, as given");
        } else if Peer::Plink2.is_installed() {
            let cohort = session.cohort(Size::Small)?;
            println!("\n== yardstick: the CPU time of plink2 on the small cohort");
            let usage = Peer::Plink2.run(&session, &cohort)?;
            session.yardstick = Some(usage.cpu_seconds);
            session.show(Peer::Plink2.label(), usage);
        } else {
            println!("no yardstick: plink2 is not on PATH");
        }
        Ok(session)
    }

    /// Targets hold for full-sized cohorts only.
    pub fn is_full_size(&self) -> bool {
        self.options.shrink.get() == 1
    }

    /// A path that is removed when the benchmark ends.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A local subcommand, with arguments that are split at spaces.
    pub fn fineloci(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.options.fineloci);
        command.args(arguments.split_whitespace()).args(["--threads", &self.threads.to_string()]);
        command
    }

    /// `run` or `scan`, with any further arguments, on a cohort's trait and covariates.
    pub fn analysis(&self, arguments: &str, cohort: &Cohort) -> Command {
        let mut command =
            self.fineloci(&format!("{arguments} --pheno-name trait --covar-name age,sex"));
        command.arg("--bfile").arg(&cohort.bfile).arg("--pheno").arg(cohort.traits());
        command
    }

    pub fn measure(&self, command: &mut Command) -> Result<Usage> {
        Process::start(command, &self.scratch("log"))?.finish()
    }

    /// Times a fineloci command that lacks only `--out`, and prints all that its result tells.
    pub fn time(
        &self,
        label: &str,
        command: &mut Command,
        cohort: Option<&Cohort>,
    ) -> Result<Usage> {
        cohort.map_or(Ok(()), Cohort::warm)?;
        let out = self.scratch("result");
        command.arg("--out").arg(&out);
        let mut runs = Vec::new();
        for _ in 0..self.options.repeat.get() {
            let usage = self.measure(command)?;
            let details = report::details(&out, usage, cohort);
            fs::remove_dir_all(&out)?;
            runs.push((usage, details?));
        }
        runs.sort_by(|a, b| a.0.cpu_seconds.total_cmp(&b.0.cpu_seconds));
        let (usage, details) = &runs[0];
        self.show(label, *usage);
        print!("{details}");
        Ok(*usage)
    }

    /// Times `run` on a cohort, with any further arguments.
    pub fn time_run(&self, label: &str, arguments: &str, cohort: &Cohort) -> Result<Usage> {
        let mut run = self.analysis(&format!("run {arguments}"), cohort);
        self.time(&format!("fineloci run, {label}"), &mut run, Some(cohort))
    }

    /// The plain `run` of a cohort, which is measured once.
    pub fn baseline(&mut self, size: Size) -> Result<Usage> {
        let name = size.shape().name;
        if !self.baselines.contains_key(name) {
            let usage = self.time_run(name, "", &self.cohort(size)?)?;
            self.baselines.insert(name, usage);
        }
        Ok(self.baselines[name])
    }
}

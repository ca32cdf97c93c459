//! The cases that run a coordinator and workers, all on this machine's loopback interface.

use std::{
    fs,
    path::PathBuf,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    Result,
    cases::Case,
    cohorts::{Cohort, Size},
    measure::{Process, Usage},
    session::Session,
};

const CROWD_WORKERS: usize = 32;
const CROWD_JOBS: usize = 100;
const POLL: Duration = Duration::from_millis(20);
const TABLES: [&str; 4] = ["signals.tsv", "credible_sets.tsv", "scan.tsv.gz", "weights.tsv"];

pub const CASES: &[Case] = &[
    Case {
        name: "cluster",
        about: "one-thread workers beside `run`, on the medium cohort by default",
        run: beside_run,
    },
    Case { name: "crowd", about: "32 workers on a queue of 100 small jobs", run: crowd },
    Case {
        name: "submit",
        about: "`submit` of a small job to an idle cluster, beside `run`",
        run: submit,
    },
    Case { name: "commands", about: "every analysis, alone and through `submit`", run: commands },
];

pub struct Cluster<'a> {
    session: &'a Session,
    state: PathBuf,
    /// The coordinator, then the workers.
    services: Vec<Process>,
}

impl<'a> Cluster<'a> {
    pub fn start(
        session: &'a Session,
        cohort: &Cohort,
        workers: usize,
        flags: &str,
    ) -> Result<Self> {
        let state = session.scratch("state");
        let mut coordinator =
            session.fineloci(&format!("coordinator --listen 127.0.0.1:0 {flags}"));
        coordinator.arg("--state").arg(&state).arg("--data-root").arg(&cohort.folder);
        let services = vec![Process::start(&mut coordinator, &session.scratch("coordinator.log"))?];
        let mut cluster = Self { session, state, services };
        for number in 0..workers {
            let log = session.scratch(&format!("worker-{number}.log"));
            cluster
                .services
                .push(Process::start(&mut cluster.command("worker --threads 1"), &log)?);
        }
        while cluster.json("workers").map_or(true, |joined| items(&joined).len() < workers) {
            cluster.usage()?;
            thread::sleep(POLL);
        }
        Ok(cluster)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.session.options.fineloci);
        command
            .args(arguments.split_whitespace())
            .arg("--access")
            .arg(self.state.join("access.toml"));
        command
    }

    fn submit(&self, cohort: &Cohort, flags: &str) -> Command {
        let mut command =
            self.command(&format!("submit run --pheno-name trait --covar-name age,sex {flags}"));
        command.arg("--bfile").arg(&cohort.bfile).arg("--pheno").arg(cohort.traits());
        command
    }

    fn json(&self, arguments: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.command(&format!("{arguments} --json")).output()?.stdout)?)
    }

    /// So far.
    pub fn coordinator_cpu_seconds(&mut self) -> Result<f64> {
        Ok(self.services[0].poll()?.0.cpu_seconds)
    }

    /// The CPU time and the peak memory of the services, summed.
    fn usage(&mut self) -> Result<Usage> {
        self.services.iter_mut().try_fold(Usage::default(), |sum, service| {
            match service.poll()? {
                (usage, false) => {
                    Ok(Usage { peak_bytes: sum.peak_bytes + usage.peak_bytes, ..sum.then(usage) })
                }
                (_, true) => Err("a coordinator or a worker has ended".into()),
            }
        })
    }

    /// Times a client that downloads to the scratch folder `out`, with the services' share.
    pub fn time(&mut self, mut client: Command, out: &str) -> Result<Usage> {
        client.arg("--overwrite").arg("--out").arg(self.session.scratch(out));
        let before = self.usage()?;
        let mut client = Process::start(&mut client, &self.session.scratch("log"))?;
        while !client.poll()?.1 {
            self.usage()?;
            thread::sleep(POLL);
        }
        let (client, after) = (client.finish()?, self.usage()?);
        let cpu_seconds = client.cpu_seconds + after.cpu_seconds - before.cpu_seconds;
        Ok(Usage { cpu_seconds, peak_bytes: after.peak_bytes, ..client })
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        self.services.clear();
        let _ = fs::remove_dir_all(&self.state);
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The sum of a figure over those of a job's phases that are `wanted`.
fn total(status: &Value, figure: &str, wanted: impl Fn(&Value) -> bool) -> f64 {
    let phases = items(&status["phases"]).iter().filter(|phase| wanted(&phase["phase"]));
    phases.filter_map(|phase| phase[figure].as_f64()).sum()
}

/// Times `run`, and keeps its result in the scratch folder `alone`.
fn run_alone(session: &Session, cohort: &Cohort) -> Result<Usage> {
    cohort.warm()?;
    let mut run = session.analysis("run --overwrite", cohort);
    let usage = session.measure(run.arg("--out").arg(session.scratch("alone")))?;
    session.show("fineloci run", usage);
    Ok(usage)
}

fn check_same_tables(session: &Session) -> Result<()> {
    for table in TABLES {
        let read = |folder| fs::read(session.scratch(folder).join(table));
        if read("alone")? != read("together")? {
            return Err(format!("the cluster's {table} differs from that of `run`").into());
        }
    }
    Ok(())
}

fn beside_run(session: &mut Session) -> Result<()> {
    let size = session.options.on.unwrap_or(Size::Medium);
    let target = |figure| (size == Size::Medium).then_some(figure);
    let cohort = session.cohort(size)?;
    let alone = run_alone(session, &cohort)?;
    let mut screening = Vec::new();
    for workers in std::collections::BTreeSet::from([1, 2, session.threads]) {
        let mut cluster = Cluster::start(session, &cohort, workers, "")?;
        let usage = cluster.time(cluster.submit(&cohort, ""), "together")?;
        check_same_tables(session)?;
        session.show(&format!("cluster, one-thread workers: {workers}"), usage);

        let status = cluster.json("status 1")?;
        let summary: Value =
            serde_json::from_slice(&fs::read(session.scratch("together/summary.json"))?)?;
        let iterations = items(&summary["iterations"]).len() as f64;
        let megabytes = |figure| total(&status, figure, |_| true) / 1e6 / iterations;
        screening.push(total(&status, "seconds", |phase| phase == "screen"));
        session.judge("stages", total(&status, "stages", |_| true), None);
        session.judge("iterations", iterations, None);
        session.judge(
            "MB to a worker / iterations",
            megabytes("broadcast_bytes") / workers as f64,
            None,
        );
        session.judge("MB of answers / iterations", megabytes("answer_bytes"), None);
        session.judge("seconds of screening", screening[screening.len() - 1], None);
        if workers == 2 {
            session.judge("speed of screening / one's", screening[0] / screening[1], None);
            session.judge("1.7 / that", 1.7 * screening[1] / screening[0], target(1.));
        }
        if workers == session.threads {
            session.judge(
                "wall time / that of run",
                usage.wall_seconds / alone.wall_seconds,
                target(1.15),
            );
        }
    }
    Ok(())
}

fn small_job(session: &Session) -> Result<Cohort> {
    let folder = session.scratch("small-job");
    let mut simulate =
        session.fineloci("simulate --samples 500 --variants 5000 --causal 3 --overwrite");
    session.measure(simulate.arg("--out").arg(&folder))?;
    Ok(Cohort { bfile: folder.join("cohort"), folder })
}

fn crowd(session: &mut Session) -> Result<()> {
    let cohort = small_job(session)?;
    run_alone(session, &cohort)?;
    let mut cluster = Cluster::start(session, &cohort, CROWD_WORKERS, "--jobs 8")?;
    let started = Instant::now();
    for _ in 0..CROWD_JOBS {
        session.measure(&mut cluster.submit(&cohort, "--detach"))?;
    }
    for job in 1..=CROWD_JOBS {
        cluster.time(cluster.command(&format!("results {job}")), "together")?;
        check_same_tables(session)?;
    }
    let usage = Usage { wall_seconds: started.elapsed().as_secs_f64(), ..cluster.usage()? };
    session.show(&format!("{CROWD_JOBS} jobs, {CROWD_WORKERS} workers"), usage);
    let done = items(&cluster.json("jobs")?).iter().filter(|job| job["state"] == "done").count();
    let busy =
        items(&cluster.json("workers")?).iter().filter(|worker| worker["tasks_done"] != 0).count();
    session.judge("jobs lost", (CROWD_JOBS - done) as f64, Some(0.));
    session.judge("workers that ran tasks", busy as f64, None);
    Ok(())
}

fn submit(session: &mut Session) -> Result<()> {
    let cohort = small_job(session)?;
    let alone = run_alone(session, &cohort)?;
    let mut cluster = Cluster::start(session, &cohort, session.threads, "")?;
    let usage = cluster.time(cluster.submit(&cohort, ""), "together")?;
    check_same_tables(session)?;
    session.show("fineloci submit", usage);
    session.judge("seconds more than run", usage.wall_seconds - alone.wall_seconds, None);
    Ok(())
}

fn commands(session: &mut Session) -> Result<()> {
    const TRAIT: &str = "--pheno-name trait --covar-name age,sex";
    let cohort = session.cohort(session.options.on.unwrap_or(Size::Small))?;
    cohort.warm()?;
    let mut cluster = Cluster::start(session, &cohort, session.threads, "")?;
    for analysis in [
        "run",
        "scan",
        "scan --loco",
        "grm",
        "cv --folds 5",
        "effects",
        "effects --method mixture",
        "effects --method lasso",
    ] {
        let on_cohort = |mut command: Command| {
            command.arg("--bfile").arg(&cohort.bfile);
            if analysis != "grm" {
                command.args(TRAIT.split(' ')).arg("--pheno").arg(cohort.traits());
            }
            command
        };
        let mut alone = on_cohort(session.fineloci(&format!("{analysis} --overwrite")));
        session.show(analysis, session.measure(alone.arg("--out").arg(session.scratch("alone")))?);
        let client = on_cohort(cluster.command(&format!("submit {analysis}")));
        session.show("  through submit", cluster.time(client, "together")?);
    }
    Ok(())
}

//! A coordinator in a sandbox whose folder `sim` is the data root.

use std::{collections::BTreeMap, fs, sync::LazyLock};

use fineloci_proto::{Access, Target};
use serde_json::Value;

use crate::{
    common::{COHORT, Outcome, Sandbox},
    process::{Process, eventually},
};

pub const COORDINATOR: &str =
    "coordinator --state state --data-root sim --listen 127.0.0.1:0 --threads 1";
pub const ACCESS: &str = "--access state/access.toml";

type Files = BTreeMap<String, Vec<u8>>;

/// The usual cohort's files, and the tables that `run` makes of them.
static USUAL: LazyLock<(Files, Files)> = LazyLock::new(|| {
    let sandbox = Sandbox::simulated(
        "--samples 600 --variants 1600 --chromosomes 4 --genome-mb 20 --effects 1.0x3",
    );
    sandbox.ok(&format!("run {COHORT} --out alone"));
    assert!(sandbox.table("alone/signals.tsv").rows.len() >= 2);
    (tables(&sandbox, "sim"), tables(&sandbox, "alone"))
});

/// Every file of a result but the summary, which holds timings, and the manifest and the report's
/// closing command, which depend on paths.
pub fn tables(sandbox: &Sandbox, folder: &str) -> Files {
    let names = sandbox
        .list(folder)
        .into_iter()
        .filter(|name| !["summary.json", ".fineloci-files.json"].contains(&name.as_str()));
    let content = |name: &str| match format!("{folder}/{name}") {
        path if name == "report.html" => sandbox.text(&path).split("<pre>").next().unwrap().into(),
        path => sandbox.bytes(&path),
    };
    names.map(|name| (name.clone(), content(&name))).collect()
}

pub fn copy_cohort(sandbox: &Sandbox, folder: &str) {
    fs::create_dir(sandbox.path(folder)).unwrap();
    USUAL.0.iter().for_each(|(name, bytes)| sandbox.write(&format!("{folder}/{name}"), bytes));
}

pub struct Cluster {
    pub coordinator: Process,
    pub sandbox: Sandbox,
}

impl Cluster {
    /// With the usual cohort, these further flags for the coordinator, and no worker.
    pub fn start(flags: &str) -> Self {
        let sandbox = Sandbox::new();
        copy_cohort(&sandbox, "sim");
        Self::start_in(sandbox, flags)
    }

    pub fn start_in(sandbox: Sandbox, flags: &str) -> Self {
        Self { coordinator: coordinator(&sandbox, flags), sandbox }
    }

    /// On another port, as after a move to another machine.
    pub fn restart(&mut self) {
        self.coordinator = coordinator(&self.sandbox, "");
    }

    pub fn spawn(&self, arguments: &str) -> Process {
        Process::start(&mut self.sandbox.command(arguments))
    }

    /// A one-thread worker that has joined, and logs each task.
    pub fn worker(&self, flags: &str) -> Process {
        let mut worker = self.spawn(&format!(
            "worker --access state/worker.toml --threads 1 --log-level debug {flags}"
        ));
        worker.await_line("joined");
        worker
    }

    /// A `submit` of the usual analysis, once it is accepted.
    pub fn follow(&self, out: &str) -> Process {
        let mut client = self.spawn(&format!("submit {ACCESS} run {COHORT} --verbose --out {out}"));
        client.await_line("Submitted");
        client
    }

    pub fn detach(&self) -> u64 {
        self.client(&format!("submit run {COHORT} --detach"))
            .exits_with(0)
            .stdout
            .trim()
            .parse()
            .unwrap()
    }

    pub fn client(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.sandbox.command(&format!("{arguments} {ACCESS}")))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.client(&format!("{arguments} --json")).exits_with(0).stdout)
            .unwrap()
    }

    /// Waits until one field of a job's status holds `text`.
    #[track_caller]
    pub fn await_status(&self, job: u64, field: &str, text: &str) {
        eventually(|| {
            self.json(&format!("status {job}"))[field]
                .as_str()
                .is_some_and(|value| value.contains(text))
        });
    }

    /// The phases in which workers have run a job's tasks since the coordinator started.
    pub fn phases(&self, job: u64) -> Vec<String> {
        let status = self.json(&format!("status {job}"));
        let phases =
            status["phases"].as_array().unwrap().iter().filter(|phase| phase["tasks"] != 0);
        phases.map(|phase| phase["phase"].as_str().unwrap().to_owned()).collect()
    }

    pub fn access(&self, file: &str) -> Access {
        Target { file: self.sandbox.path("state").join(file), address: None }.read().unwrap()
    }

    #[track_caller]
    pub fn assert_usual_tables(&self, out: &str) {
        assert!(
            tables(&self.sandbox, out) == USUAL.1,
            "the tables in {out} are not those of `run`"
        );
    }

    /// Waits for a job of the usual analysis, which must give the tables of `run`.
    #[track_caller]
    pub fn assert_finishes(&self, job: u64) {
        self.spawn(&format!("results {job} {ACCESS} --out job-{job} --overwrite")).exits_with(0);
        self.assert_usual_tables(&format!("job-{job}"));
    }
}

fn coordinator(sandbox: &Sandbox, flags: &str) -> Process {
    let mut coordinator = Process::start(&mut sandbox.command(&format!("{COORDINATOR} {flags}")));
    coordinator.await_line("listening");
    coordinator
}

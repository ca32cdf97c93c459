//! Jobs and workers, as text and as JSON.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use fineloci_proto::v1::{Job, PhaseTotals, Step, TraitOutcome, Worker, event::Kind};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::{closing::aligned, failure::Failure, output};

pub fn print_json(value: &Value) -> Result<(), Failure> {
    output::print(&format!("{value:#}\n"))
}

pub fn job_json(job: &Job) -> Value {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let step = |step: &Step| json!({"name": step.name, "tasks": step.tasks, "tasks_done": step.tasks_done});
    let phase = |totals: &PhaseTotals| {
        json!({
            "phase": totals.phase,
            "stages": totals.stages,
            "tasks": totals.tasks,
            "seconds": totals.seconds,
            "broadcast_bytes": totals.broadcast_bytes,
            "answer_bytes": totals.answer_bytes,
        })
    };
    let outcome = |it: &TraitOutcome| json!({"name": text(&it.name), "folder": text(&it.folder), "error": text(&it.error), "plan": text(&it.plan)});
    json!({
        "id": job.id,
        "name": job.name,
        "state": job.state().name(),
        "submitted": date(job.submitted),
        "started": date(job.started),
        "ended": date(job.ended),
        "waiting": text(&job.waiting),
        "error": text(&job.error),
        "step": job.step.as_ref().map(step),
        "phases": job.phases.iter().map(phase).collect::<Value>(),
        "messages": messages(job).collect::<Value>(),
        "traits": job.traits.iter().map(outcome).collect::<Value>(),
    })
}

pub fn worker_json(worker: &Worker) -> Value {
    json!({
        "name": worker.name,
        "address": worker.address,
        "threads": worker.threads,
        "tasks_held": worker.tasks_held,
        "tasks_done": worker.tasks_done,
        "broadcasts_held": worker.broadcasts_held,
        "refused": refusals(worker),
    })
}

pub fn jobs_table(jobs: &[Job]) -> String {
    let row = |job: &Job| {
        let submitted = date(job.submitted).unwrap_or_default();
        let headline = headline(job).lines().next().unwrap_or_default().to_owned();
        [
            job.id.to_string(),
            job.name.clone(),
            job.state().name(),
            submitted,
            run_time(job),
            headline,
        ]
    };
    table(["job", "name", "state", "submitted", "time", ""], jobs.iter().map(row))
        .unwrap_or_else(|| "no jobs\n".to_owned())
}

pub fn workers_table(workers: &[Worker]) -> String {
    let row = |worker: &Worker| {
        let refusals =
            refusals(worker).into_iter().map(|(job, why)| format!("refused for job {job}: {why}"));
        [
            worker.name.clone(),
            worker.address.clone(),
            worker.threads.to_string(),
            worker.tasks_held.to_string(),
            worker.tasks_done.to_string(),
            refusals.collect::<Vec<_>>().join("; "),
        ]
    };
    table(["worker", "address", "threads", "tasks held", "tasks done", ""], workers.iter().map(row))
        .unwrap_or_else(|| "no worker is connected\n".to_owned())
}

pub fn job_details(job: &Job) -> String {
    let row = |totals: &PhaseTotals| {
        [
            totals.phase.clone(),
            totals.tasks.to_string(),
            format!("{:.1}", totals.seconds),
            HumanBytes(totals.broadcast_bytes).to_string(),
            HumanBytes(totals.answer_bytes).to_string(),
        ]
    };
    let state = [job.state().name(), run_time(job)].join(" ");
    let paragraphs = [
        format!("Job {} ({}): {}\n{}", job.id, job.name, state.trim_end(), headline(job)),
        messages(job).collect::<Vec<_>>().join("\n"),
        table(["phase", "tasks", "seconds", "broadcast", "answers"], job.phases.iter().map(row))
            .unwrap_or_default(),
    ];
    let shown: Vec<_> =
        paragraphs.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty()).collect();
    shown.join("\n\n") + "\n"
}

/// The one thing to know about a job, beside its state.
fn headline(job: &Job) -> String {
    match &job.step {
        _ if !job.waiting.is_empty() => format!("waiting: {}", job.waiting),
        Some(Step { name, tasks: Some(tasks), tasks_done }) => {
            format!("{name}: {tasks_done} of {tasks}")
        }
        Some(step) => step.name.clone(),
        None => job.error.clone(),
    }
}

fn messages(job: &Job) -> impl Iterator<Item = String> {
    job.events.iter().filter_map(|event| match event.kind.as_ref()? {
        Kind::Begin(_) => None,
        Kind::Note(line) | Kind::Detail(line) => Some(line.clone()),
        Kind::Warning(line) => Some(format!("warning: {line}")),
    })
}

fn refusals(worker: &Worker) -> BTreeMap<&u64, &String> {
    worker.refused.iter().collect()
}

fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Option<String> {
    let rows: Vec<_> =
        [heading.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect();
    (rows.len() > 1).then(|| aligned(&rows))
}

fn time(microseconds: u64) -> Option<SystemTime> {
    (microseconds > 0).then(|| SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds))
}

fn date(microseconds: u64) -> Option<String> {
    Some(humantime::format_rfc3339_seconds(time(microseconds)?).to_string())
}

fn run_time(job: &Job) -> String {
    let end = time(job.ended).unwrap_or_else(SystemTime::now);
    let elapsed = time(job.started).and_then(|start| end.duration_since(start).ok());
    elapsed.map_or_else(String::new, |time| {
        humantime::format_duration(Duration::from_secs(time.as_secs())).to_string()
    })
}

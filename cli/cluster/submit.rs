//! `submit`.

use std::path::{Path, PathBuf};

use clap::Args;
use fineloci_analysis::{Digest, Request};
use fineloci_coordinator::encode_request;
use fineloci_proto::{
    Target,
    payload::{self, MAX_REQUEST},
    v1::{Digests, Submission, Upload, job::State, upload},
};
use fineloci_tables::some_of;
use fineloci_tasks::{DataRoot, Progress};
use futures_util::Stream;

use super::{
    client::Client,
    follow::{self, Download, Follower},
    view,
};
use crate::{
    analysis::AnalysisCommand,
    failure::Failure,
    machine::allowed_memory,
    output::{self, OutputArgs},
    progress::ProgressDisplay,
    results::{self, RerunArgs},
};

/// Every flag may stand before or after the analysis, which clap allows only of optional ones.
#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct SubmitArgs {
    /// The access file that the coordinator wrote (required)
    #[arg(long, global = true, value_name = "FILE")]
    access: Option<PathBuf>,
    /// Reach the coordinator here, not at the address in the access file
    #[arg(long, global = true, value_name = "HOST:PORT")]
    address: Option<String>,
    /// Where this machine sees the data root [default: where the coordinator does]
    #[arg(long, global = true, value_name = "DIR")]
    data_root: Option<PathBuf>,
    /// What to call the job in lists [default: its analysis, genotypes and trait]
    #[arg(long, global = true, value_name = "NAME")]
    job_name: Option<String>,
    /// Print the job's ID and return; `results ID --out DIR` downloads it later
    #[arg(long, global = true)]
    detach: bool,
    /// Print the job as JSON, in place of its ID or its signals
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    analysis: AnalysisCommand<Destination>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Destination {
    /// Folder for the results; they appear whole or not at all (required without --detach)
    #[arg(long, alias = "outputPrefix", value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace an earlier result in that folder; other files are never touched
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    rerun: RerunArgs,
}

impl SubmitArgs {
    pub async fn run(self) -> Result<(), Failure> {
        let file = self.access.ok_or_else(|| {
            Failure::bad_input("give --access, the access.toml that the coordinator wrote")
        })?;
        let (mut request, Destination { out, overwrite, rerun }) = self.analysis.into_request()?;
        rerun.check(&request)?;
        let output = out.clone().map(|out| OutputArgs { out, overwrite });
        let target = Target { file, address: self.address };
        let name = self.job_name.unwrap_or_else(|| default_name(&request));
        let submission =
            Submission { version: fineloci_proto::version(), name, dry_run: rerun.dry_run };
        let upload = |request, client: &Client| {
            let root = self.data_root.as_ref().unwrap_or(&client.access.data_root);
            upload(request, root, submission.clone())
        };
        match &output {
            None if !(self.detach || rerun.dry_run) => {
                return Err(Failure::bad_input("give --out for the results, or --detach"));
            }
            None if rerun.skip_done => {
                return Err(Failure::bad_input("--skip-done needs --out, to see what is done"));
            }
            Some(output) if rerun.skip_done || !self.detach => {
                let mut digests = Vec::new();
                if rerun.skip_done && output.holds_any(&request) {
                    // Only the coordinator is sure to see the genotypes.
                    let mut client = Client::connect(target.clone()).await?;
                    let upload = upload(request.clone(), &client)?;
                    digests = read_digests(client.jobs.digest(upload).await?.into_inner())?;
                }
                if !output.prepare(&mut request, &digests)? {
                    return rerun.finish_skipped(&request, &output.out, allowed_memory());
                }
            }
            _ => {}
        }
        // Several traits' files go into folders of their own, which `prepare` has checked.
        let names = if request.has_several_traits() {
            Vec::new()
        } else {
            fineloci_output::files(&request)
        };
        let stage = |output| Download::stage(output, &names, false);
        let download = output.filter(|_| !(self.detach || rerun.dry_run)).map(stage).transpose()?;

        let mut client = Client::connect(target).await?;
        let upload = upload(request, &client)?;
        let job = client.jobs.submit(upload).await?.into_inner();
        if job.state() == State::Failed && job.id == 0 {
            return Err(Failure::new(job.bad_input, job.error));
        }
        if rerun.dry_run {
            Follower::of(&job).show(&job);
            if self.json {
                view::print_json(&view::job_json(&job))?;
                return results::conclude(&job.traits);
            }
            return results::print_plans(&job.traits, out.as_ref());
        }
        let (id, note) = (job.id, |line: String| ProgressDisplay::new().note(&line));
        if let Some(download) = download {
            note(format!(
                "Submitted job {id}. It carries on if you leave; `fineloci results {id}` returns to it"
            ));
            return follow::fetch(&mut client, Follower::of(&job), download, self.json).await;
        }
        if let Some(out) = out {
            note(format!("Download it with `fineloci results {id} --out {}`", out.display()));
        }
        if self.json {
            view::print_json(&view::job_json(&job))
        } else {
            output::print(&format!("{id}\n"))
        }
    }
}

fn upload(
    mut request: Request,
    root: &Path,
    submission: Submission,
) -> Result<impl Stream<Item = Upload> + use<>, Failure> {
    request.inputs.map_paths(|path| below_root(path, root))?;
    let bytes = encode_request(&request).map_err(|error| {
        Failure::bad_input(format!("cannot send the request: {error}; rename that file or folder"))
    })?;
    payload::check_size(bytes.len() as u64, MAX_REQUEST).map_err(|error| {
        Failure::bad_input(format!(
            "the tables are too large to send: {error}; keep only the columns in use"
        ))
    })?;
    Ok(payload::split(upload::Kind::Submission(submission), bytes.into()))
}

fn read_digests(reply: Digests) -> Result<Vec<Option<Digest>>, Failure> {
    match reply.error.is_empty() {
        true => Ok(reply.digests.into_iter().map(|it| Some(Digest(it))).collect()),
        false => Err(Failure::new(reply.bad_input, reply.error)),
    }
}

/// The path that the job uses for one that the user gave.
fn below_root(path: &Path, root: &Path) -> Result<PathBuf, Failure> {
    let relative = match DataRoot::below(root) {
        Ok(mounted) => mounted.relative(path),
        Err(_) => path.strip_prefix(root).ok().map(Path::to_owned),
    };
    // A file that is here never stands for another of the same name below the root.
    let named_from_root = || (path.is_relative() && !path.exists()).then(|| path.to_owned());
    relative.or_else(named_from_root).ok_or_else(|| {
        Failure::bad_input(format!(
            "{} is outside the data root, {}; move it there, or say with --data-root where this \
             machine sees that folder",
            path.display(),
            root.display()
        ))
    })
}

fn default_name(request: &Request) -> String {
    let analysis = request.analysis.name();
    let cohort = request.inputs.genotypes.name().file_stem().unwrap_or_default().to_string_lossy();
    let traits = request.inputs.phenotype.as_ref().map(|it| some_of(&it.names, 3));
    let name = format!("{analysis} {cohort} {}", traits.unwrap_or_default());
    name.trim_end().chars().filter(|letter| !letter.is_control()).take(80).collect()
}

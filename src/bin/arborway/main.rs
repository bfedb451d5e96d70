//! The `arborway` command: checks, draws and runs tree files, and reads recordings, without the game.

mod failure;
mod flags;
mod history;
mod load;
mod run;
mod trace;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use arborway::{Snapshot, draw};
use clap::{Parser, Subcommand, ValueEnum};

use self::failure::{Failure, complain};
use self::load::LoadFlags;

/// Checks, draws and runs behaviour trees in BehaviorTree.CPP's XML, which Groot saves.
#[derive(Parser)]
#[command(name = "arborway", version)]
#[command(after_help = "Exit codes: 0 if all is fine, 1 for a bad file, 2 for a bad call.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Reports everything that is wrong with tree files
    Check {
        /// Files of trees, or of models alone
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        loading: LoadFlags,
    },
    /// Draws a tree, with its subtrees expanded. Unknown nodes are always allowed
    Draw {
        /// The file of the tree
        file: PathBuf,
        /// The language to draw in
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
        /// The tree to draw, if not the file's main one
        #[arg(long, value_name = "ID")]
        tree: Option<String>,
        #[command(flatten)]
        loading: LoadFlags,
    },
    /// Steps one agent with stand-in leaves, and prints what happens
    Run(Box<run::RunFlags>),
    /// Prints what an agent did, from a recorder's file, or shows it in a browser
    History(history::HistoryFlags),
    /// Shows what is in a snapshot, as JSON
    Snapshot {
        /// The bytes of a snapshot
        file: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Dot,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = BufWriter::new(io::stdout().lock());
    match execute(command, &mut out).and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            complain(failure);
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command, out: &mut impl Write) -> Result<(), Failure> {
    match command {
        Command::Check { files, loading } => check(&files, &loading, out),
        Command::Draw { file, format, tree, mut loading } => {
            loading.allow_unknown = true;
            let root = loading.load(loading.registry()?, &file, tree.as_deref())?.root();
            let drawing = match format {
                Format::Text => draw::text(root),
                Format::Mermaid => draw::mermaid(root),
                Format::Dot => draw::dot(root),
            };
            Ok(write!(out, "{drawing}")?)
        }
        Command::Run(run) => run.execute(out),
        Command::History(history) => history.execute(out),
        Command::Snapshot { file } => {
            let bytes = read(&file).map_err(|error| Failure::File(file.clone(), error))?;
            let snapshot =
                Snapshot::from_bytes(&bytes).map_err(|why| Failure::Format(file, why))?;
            Ok(writeln!(out, "{}", snapshot.to_json())?)
        }
    }
}

fn check(files: &[PathBuf], loading: &LoadFlags, out: &mut impl Write) -> Result<(), Failure> {
    let (registry, mut bad) = (loading.registry()?, 0);
    for file in files {
        match loading.loader(registry.clone(), file).check(file) {
            Ok(warnings) => {
                load::warn(&warnings);
                // The exit code is the answer, so a closed pipe must not cut the check short.
                let _ = writeln!(out, "{}: ok", file.display()).and_then(|()| out.flush());
            }
            Err(error) => {
                load::warn(error.warnings());
                complain(format_args!("{error}\n"));
                bad += 1;
            }
        }
    }
    if bad == 0 { Ok(()) } else { Err(Failure::Files(bad, files.len())) }
}

/// Reads no more than it takes to see that a file is too large for a snapshot.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Snapshot::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

//! What an open inspector page adds to the CPU time of the thread that ticks 100,000 agents.
//!
//! The stage is ticked 64 times a second. Another thread asks as the page does, ten times a second.
//! Rounds with the page closed and open take turns, and the median of their ratios is given.
#![allow(
    unreachable_pub,
    dead_code,
    reason = "only the trees and the clock of the harness are used"
)]

mod workloads;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use arborway::inspector::Inspector;
use arborway::prelude::*;
use workloads::spec::{Agent, FRAME, Workload};
use workloads::usage::cpu_time;

const AGENTS: u32 = 100_000;
const ROUNDS: usize = 11;
const FRAMES: u32 = 60;
const WARM_UP: u32 = 600;
const PAGE_PERIOD: Duration = Duration::from_millis(100);
const VIEWS: [(&str, &str); 2] = [("crowd", "{}"), ("agent", r#"{"id":"50000v0"}"#)];

/// Asks until `closed` hangs up, and says how often it was answered.
fn page(address: SocketAddr, (route, body): (&str, &str), closed: &Receiver<()>) -> u32 {
    let head = "HTTP/1.0\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length";
    let request = format!("POST /{route} {head}: {}\r\n\r\n{body}", body.len());
    for answers in 1.. {
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.contains(" 200 OK"), "{answer}");
        if closed.recv_timeout(PAGE_PERIOD) == Err(RecvTimeoutError::Disconnected) {
            return answers;
        }
    }
    unreachable!("the round ends")
}

/// Microseconds of this thread's CPU time for each frame.
fn round(stage: &mut Stage<Agent, u32>) -> f64 {
    let clock = || cpu_time().expect("this benchmark needs Linux's count of a thread's CPU time");
    let (began, before) = (Instant::now(), clock());
    for frame in 1..=FRAMES {
        stage.tick(&mut (stage.frames() as u32), FRAME);
        thread::sleep((FRAME * frame).saturating_sub(began.elapsed()));
    }
    (clock() - before).as_secs_f64() * 1e6 / f64::from(FRAMES)
}

fn round_with_page(stage: &mut Stage<Agent, u32>, address: SocketAddr, view: (&str, &str)) -> f64 {
    let (open, closed) = channel();
    thread::scope(|threads| {
        let page = threads.spawn(move || page(address, view, &closed));
        let cost = round(stage);
        drop(open);
        while !page.is_finished() {
            stage.flush(&mut 0);
            thread::sleep(FRAME);
        }
        assert!(page.join().unwrap() > 1, "the page was not served during the round");
        cost
    })
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn main() {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.unwrap();
    println!("| Workload | View | Closed, µs a frame | Added, µs | Added |\n|---|---|---|---|---|");
    for workload in [
        Workload::LongWaits,
        Workload::WaitAndWalk,
        Workload::OneBusyLeaf,
        Workload::ChooseEveryFrame,
    ] {
        let (tree, mut stage) = (workloads::trees::tree(workload).unwrap(), Stage::new());
        (0..AGENTS).for_each(|id| _ = stage.spawn(&tree, Agent::new(id)));
        (0..WARM_UP).for_each(|mut frame| stage.tick(&mut frame, FRAME));
        let inspector = Inspector::showing(|agent: &Agent| agent.x.into());
        let address = runtime.block_on(inspector.attach(&mut stage).serve(0)).unwrap();
        for view in VIEWS {
            let pair = |_| (round(&mut stage), round_with_page(&mut stage, address, view));
            let pairs: Vec<_> = (0..ROUNDS).map(pair).collect();
            let closed = median(pairs.iter().map(|(closed, _)| *closed).collect());
            let share = median(pairs.iter().map(|(closed, open)| open / closed - 1.0).collect());
            let (name, added, percent) = (workload.name(), closed * share, share * 100.0);
            println!("| {name} | {} | {closed:.0} | {added:+.0} | {percent:+.1}% |", view.0);
        }
    }
}

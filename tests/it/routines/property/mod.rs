//! Generated routines give the unmoved trace with a move at any frame, and at every frame.

mod program;

use std::sync::{Arc, Mutex};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::FRAME;
use fastrand::Rng;

use self::program::{Code, LEVEL, Npc, TOPICS, World, imp, script};
use crate::generate::seeds;
use crate::saving::kit::through_bytes;

const FRAMES: u32 = 36;

#[derive(Clone, Copy, Debug)]
enum Input {
    Send(usize, u64),
    SetKey(u64),
    RequestStop,
    ForceStop,
}

#[derive(Clone, Copy, Debug)]
enum Move {
    Restore,
    Reload,
}

#[derive(Debug)]
struct Case {
    code: Arc<Code>,
    /// After how many frames the routine is stopped and begun again.
    time_limit: u32,
    /// Each comes before its frame.
    inputs: Vec<(u32, Input)>,
    /// An observer turns direct polls off.
    is_observed: bool,
}

impl Case {
    fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let code = Arc::new(Code::generate(rng, 4));
        let input = |rng: &mut Rng| match rng.u8(..40) {
            0 => Input::ForceStop,
            1..=3 => Input::RequestStop,
            4..=10 => Input::SetKey(rng.u64(..4)),
            _ => Input::Send(rng.usize(..2), rng.u64(..100)),
        };
        let inputs = (0..rng.u32(4..16)).map(|_| (rng.u32(..FRAMES), input(rng))).collect();
        Self { code, time_limit: rng.u32(3..FRAMES * 2), inputs, is_observed: rng.bool() }
    }

    fn tree(&self) -> Npc {
        let limited = script(&self.code, 1).timeout(FRAME * self.time_limit).grace(FRAME * 8);
        Tree::new("npc", forever(limited.force_success()))
    }

    /// All that the world, the observers and the exits show.
    fn trace(&self, move_after: impl Fn(u32) -> Option<Move>) -> Vec<String> {
        let (mut stage, mut world) = (Stage::new(), World::default());
        let events = Arc::new(Mutex::new(Vec::new()));
        let observe = |stage: &mut Stage<_, _>| {
            let events = Arc::clone(&events);
            let note = move |it: &arborway::Event| {
                events
                    .lock()
                    .unwrap()
                    .push(format!("{} {} {} {}", it.frame, it.agent, it.node, it.kind))
            };
            self.is_observed.then(|| stage.add_observer(Observer::new(note).nodes_only()))
        };
        let (id, mut observer) = (stage.spawn(&self.tree(), 0), observe(&mut stage));
        for frame in 0..FRAMES {
            for &(_, input) in self.inputs.iter().filter(|(at, _)| *at == frame) {
                match input {
                    Input::Send(topic, word) => drop(stage.send(id, &TOPICS[topic], word)),
                    Input::SetKey(level) => drop(stage.board(id).map(|it| it.set(&LEVEL, level))),
                    Input::RequestStop => drop(stage.request_stop(id)),
                    Input::ForceStop => drop(stage.force_stop(id)),
                }
            }
            stage.tick(&mut world, FRAME);
            // Answered before any move, since one that has no answer is issued again.
            world.tickets.drain(..).for_each(|ticket| _ = ticket.answer(frame.into()));
            world.log.append(&mut events.lock().unwrap());
            for (id, exit) in stage.drain_exits() {
                assert!(exit.error.is_none(), "{:?} in {self:#?}", exit.error);
                world.log.push(format!("{frame} {id} left: {:?} {}", exit.ending, exit.agent));
            }
            match move_after(frame) {
                Some(Move::Restore) => {
                    observer.map(|observer| stage.remove_observer(observer));
                    let restored = Stage::restore(&through_bytes(&stage), [&self.tree(), &imp()]);
                    stage = restored.unwrap_or_else(|error| panic!("{error} in {self:#?}"));
                    observer = observe(&mut stage);
                }
                Some(Move::Reload) => _ = stage.replace_tree(&self.tree()),
                None => {}
            }
        }
        world.log.push(format!("{:?} strides", stage.agent(id)));
        world.log
    }
}

#[test]
fn a_move_at_any_frame_or_at_every_frame_changes_nothing() {
    let mut lines = 0;
    for seed in seeds(40) {
        let case = Case::generate(seed);
        let unmoved = case.trace(|_| None);
        let check = |moved: Vec<String>, how: &str| {
            let first = (0..).find(|&at| unmoved.get(at) != moved.get(at) || at == moved.len());
            let [was, is] = [&unmoved, &moved].map(|trace| trace.get(first.unwrap()));
            assert_eq!(is, was, "seed {seed}, {how}: {case:#?}");
        };
        for at in 0..FRAMES {
            let moved = case.trace(|frame| (frame == at).then_some(Move::Restore));
            check(moved, &format!("restored after frame {at}"));
        }
        check(case.trace(|_| Some(Move::Restore)), "restored after every frame");
        check(case.trace(|_| Some(Move::Reload)), "reloaded after every frame");
        lines += unmoved.len();
    }
    assert!(lines > seeds(40).count() * 20, "the routines do things");
}

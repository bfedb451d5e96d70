//! Having a leaf's state moved, used after its drop, or dropped twice.
//!
//! A busy leaf is polled through a pointer from outside its tree, so these keep leaves busy.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use futures::FutureExt;

use super::*;

/// Where each living [`Canary`] was first seen.
#[derive(Default)]
struct Aviary {
    places: BTreeMap<usize, Option<usize>>,
    hatched: usize,
    faults: Vec<&'static str>,
}

type Shared = Arc<Mutex<Aviary>>;

/// Lives in a leaf's future, and notes any use that a pinned value must never see.
struct Canary<Shape> {
    number: usize,
    aviary: Shared,
    shape: Shape,
}

impl<Shape> Canary<Shape> {
    fn new(aviary: &Shared, shape: Shape) -> Self {
        let mut known = aviary.lock().unwrap();
        let number = known.hatched;
        known.hatched += 1;
        known.places.insert(number, None);
        Self { number, aviary: Arc::clone(aviary), shape }
    }

    fn sing(&self) {
        let (mut aviary, here) = (self.aviary.lock().unwrap(), (&raw const self.shape).addr());
        let fault = match aviary.places.get_mut(&self.number).map(|at| *at.get_or_insert(here)) {
            None => "used after its drop",
            Some(first) if first != here => "moved",
            Some(_) if !here.is_multiple_of(align_of::<Shape>()) => "misaligned",
            Some(_) => return,
        };
        aviary.faults.push(fault);
    }
}

impl<Shape> Drop for Canary<Shape> {
    fn drop(&mut self) {
        self.sing();
        self.aviary.lock().unwrap().places.remove(&self.number);
    }
}

/// Wants every frame, and fails after `frames`.
fn busy<Shape: Default + Send + 'static>(aviary: &Shared, frames: u32) -> Boxed<u32> {
    let aviary = Arc::clone(aviary);
    let leaf = action("busy", async move |cx: Cx<u32>| {
        let canary = Canary::new(&aviary, Shape::default());
        for _ in 0..frames {
            canary.sing();
            cx.next_frame().await?;
        }
        Err(Halt::Failed)
    });
    leaf.boxed()
}

#[track_caller]
fn all_lived_well(aviary: &Shared, case: &str) {
    let aviary = aviary.lock().unwrap();
    assert!(aviary.hatched > 0, "{case}");
    assert_eq!((&aviary.faults, aviary.places.len()), (&vec![], 0), "{case}");
}

/// Trees that keep a busy leaf in each kind of place, most of which drop it in the very poll in
/// which it asks for the next frame.
fn perches(aviary: &Shared) -> Vec<Boxed<u32>> {
    let long = || busy::<()>(aviary, 99);
    let beside = |other: Boxed<u32>| race([long(), other]).stop_within(Duration::ZERO).boxed();
    let naps = || (0..80).map(|_| wait(FRAME * 3).boxed());
    let fickle = long().decorate("fickle", async |cx: Cx<u32>, child: Child| {
        cx.next_frame().await?;
        assert!(child.run().now_or_never().is_none());
        tokio::select! {
            biased;
            outcome = child.run() => outcome,
            outcome = cx.wait(FRAME * 2) => outcome,
        }
    });
    let third = condition("third", |_: &u32, _| Cx::<u32>::current().frame() % 3 == 2);
    let bomb = effect("bomb", |_: &mut u32, _| -> () { panic!("boom") });
    let watch = guard(busy::<()>(aviary, 2), idle()).stops(Stops::LowerAndRestart);
    vec![
        long(),
        busy::<()>(aviary, 2),
        beside(wait(FRAME * 2).boxed()),
        sequence([beside(succeed().boxed()), wait(FRAME * 2).boxed()]).boxed(),
        sequence([beside(succeed().boxed()), long()]).boxed(),
        beside(sequence((wait(FRAME * 3), bomb)).boxed()),
        beside(join(naps().collect::<Vec<_>>()).boxed()),
        race(naps().chain([long()]).collect::<Vec<_>>()).stop_within(Duration::ZERO).boxed(),
        long().timeout(FRAME * 2).grace(Duration::ZERO).boxed(),
        fickle.grace(Duration::ZERO).boxed(),
        reactive_selector([third.boxed(), long()]).grace(Duration::ZERO).boxed(),
        // Tests are kept apart from the rest of the run.
        guard(long(), idle()).boxed(),
        guard(busy::<()>(aviary, 2).invert(), wait(FRAME * 3)).boxed(),
        selector([watch.boxed(), wait(FRAME * 3).boxed()]).boxed(),
        wait_until(long()).timeout(FRAME * 3).boxed(),
        wait(FRAME * 3).service(long()).boxed(),
        idle().finally(long()).timeout(FRAME).grace(FRAME * 2).boxed(),
    ]
}

type Upset = fn(&mut Stage<u32>, AgentId, &Tree<u32>);

/// What a game can do between two ticks. Each is given a fresh copy of the agent's tree.
const UPSETS: [(&str, Upset); 13] = [
    ("nothing", |_, _, _| {}),
    ("a request", |stage, id, _| _ = stage.request_stop(id)),
    ("a force stop, and a newcomer", |stage, id, copy| {
        _ = stage.force_stop(id);
        stage.flush(&mut ());
        stage.spawn(copy, 0);
    }),
    ("a switch", |stage, id, _| {
        _ = stage.switch_tree(id, &counter());
        stage.flush(&mut ());
    }),
    ("a reload", |stage, _, copy| _ = stage.replace_tree(copy)),
    ("a silent end", |stage, id, _| {
        _ = stage.node(id, "perch").map(|node| node.silently().end(Ok(())));
        stage.flush(&mut ());
    }),
    ("a silent start", |stage, id, _| {
        _ = stage.node(id, "perch").map(|node| node.silently().start());
    }),
    ("an end", |stage, id, _| _ = stage.node(id, "perch").map(|node| node.end(Ok(())))),
    ("a pause", |stage, id, _| {
        _ = stage.pause(id);
        tick(stage, 1);
        _ = stage.resume(id);
    }),
    ("a look", |stage, id, _| _ = (stage.snapshot().unwrap(), stage.running(id))),
    ("a recheck", |stage, id, _| _ = stage.recheck(id)),
    ("a crowd", |stage, _, _| {
        let passer_by = Tree::new("passer-by", succeed());
        (0..70).for_each(|_| _ = stage.spawn(&passer_by, 0));
    }),
    ("another thread", |stage, _, _| {
        let mut moved = Box::new(mem::take(stage));
        let abroad = thread::spawn(move || {
            tick(&mut moved, 2);
            moved
        });
        *stage = *abroad.join().unwrap();
    }),
];

#[test]
fn a_busy_leaf_stays_in_place_and_is_dropped_once_whatever_befalls_it() {
    let aviary = Shared::default();
    for (number, perch) in perches(&aviary).into_iter().enumerate() {
        let tree = || Tree::new("tree", forever(perch.clone().named("perch")));
        for ((name, upset), frames) in UPSETS.into_iter().flat_map(|it| [(it, 2), (it, 3), (it, 4)])
        {
            let (mut stage, case) = (Stage::new(), format!("perch {number}, {name} at {frames}"));
            let [id, next] = [tree(), counter()].map(|tree| stage.spawn(&tree, 0));
            tick(&mut stage, frames);
            upset(&mut stage, id, &tree());
            tick(&mut stage, 6);
            assert_eq!(stage.agent(next), Some(&(stage.frames() as u32)), "{case}");
            for error in stage.drain_exits().filter_map(|(_, exit)| exit.error) {
                assert!(error.to_string().ends_with("panicked: boom"), "{case}: {error}");
            }
            drop(stage);
            all_lived_well(&aviary, &case);
            aviary.lock().unwrap().hatched = 0;
        }
    }
}

#[test]
fn state_of_any_size_and_alignment_is_kept_well() {
    #[derive(Default)]
    #[repr(align(4096))]
    struct Page;

    let aviary = Shared::default();
    let shapes =
        [busy::<u8>, busy::<u128>, busy::<Page>, busy::<[[u64; 32]; 7]>, busy::<[[u64; 32]; 32]>];
    let leaves = || shapes.map(|busy| busy(&aviary, 2)).to_vec();
    let root = sequence((join(leaves()).force_success(), selector(leaves()).force_success()));
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("tree", root.repeat(2)), 0);
    tick(&mut stage, 25);
    assert!(stage.is_empty());
    all_lived_well(&aviary, "");
}

#[tokio::test(start_paused = true)]
async fn a_leaked_run_or_stage_keeps_its_state_and_leaves_no_scope_behind() {
    let (leaked, later) = (Shared::default(), Shared::default());
    let tree = Tree::new("tree", busy::<()>(&leaked, 99));
    let (mut run, mut stage) = (Box::pin(tree.run(0)), Stage::new());
    assert!(run.as_mut().now_or_never().is_none());
    stage.spawn(&tree, 0);
    tick(&mut stage, 3);
    mem::forget((run, stage));
    assert_eq!(Cx::<u32>::current().try_with(|n, _| *n), None);

    let mut stage = Stage::new();
    (0..4).for_each(|_| _ = stage.spawn(&Tree::new("tree", busy::<()>(&later, 99)), 0));
    tick(&mut stage, 3);
    let (leaked, later) = (&leaked.lock().unwrap().places, later.lock().unwrap().places.clone());
    assert_eq!(leaked.len(), 2);
    assert!(leaked.values().all(|place| !later.values().any(|other| other == place)));
}

#[test]
fn a_stage_can_be_dropped_as_its_thread_ends() {
    thread_local! {
        static STAGE: RefCell<Stage<u32>> = RefCell::default();
    }
    let aviary = Shared::default();
    let tree = Tree::new("tree", join(vec![busy::<()>(&aviary, 99), busy::<()>(&aviary, 1)]));
    // It is made first, so it is dropped after the thread's spare blocks.
    let play = move |stage: &mut Stage<u32>| {
        stage.spawn(&tree, 0);
        tick(stage, 3);
    };
    thread::spawn(|| STAGE.with_borrow_mut(play)).join().unwrap();
    all_lived_well(&aviary, "");
}

#[test]
fn state_that_panics_as_it_is_reloaded_restarts_its_agent() {
    #[derive(Default, serde::Deserialize)]
    struct Touchy;

    impl serde::Serialize for Touchy {
        fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("boom")
        }
    }

    let tree = || {
        let start = effect("start", |starts: &mut u32, _| *starts += 1);
        let touchy = step("touchy", |_: &mut u32, _, _: Step<'_, Touchy>| Progress::Running);
        Tree::new("tree", sequence((start, touchy)))
    };
    let mut stage = Stage::new();
    let [id, next] = [tree(), counter()].map(|tree| stage.spawn(&tree, 0));
    tick(&mut stage, 2);
    stage.replace_tree(&tree());
    tick(&mut stage, 2);
    assert_eq!([stage.agent(id), stage.agent(next)], [Some(&2), Some(&4)]);
}

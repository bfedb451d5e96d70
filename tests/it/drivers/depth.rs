//! The deepest tree that can be built fits the stack of an ordinary thread, even unoptimised.

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{BuildProblem, Ending};

use crate::support::*;

const MAX_DEPTH: usize = 512;
/// What Rust and tokio give a thread.
const STACK: usize = 2 << 20;

type Wrap = fn(Branch) -> Branch;

fn nest(wrap: Wrap, depth: usize) -> Branch {
    (1..depth).fold(long("leaf", 1), |child, _| wrap(child))
}

macro_rules! deepest {
    ($($test:ident: $wrap:expr,)+) => {$(
        #[test]
        fn $test() {
            let thread = std::thread::Builder::new().stack_size(STACK).name(stringify!($test).into());
            thread.spawn(|| exercise($wrap)).unwrap().join().unwrap();
        }
    )+};
}

fn exercise(wrap: Wrap) {
    let tree = Tree::new("deep", nest(wrap, MAX_DEPTH));
    drop(tree.subtree());
    for is_observed in [false, true] {
        let mut stage = Stage::new();
        if is_observed {
            stage.add_observer(Observer::new(|_| ()).nodes_only());
        }
        let [asked, forced] = [(); 2].map(|()| stage.spawn(&tree, Npc::default()));
        (0..2).for_each(|_| stage.tick(&mut (), FRAME));
        assert_eq!(stage.running(asked).len(), MAX_DEPTH);
        stage.request_stop(asked).and(stage.force_stop(forced)).unwrap();
        (0..2).for_each(|_| stage.tick(&mut (), FRAME));
        let endings: Vec<_> = stage.drain_exits().map(|(_, exit)| exit.ending).collect();
        assert_eq!(endings, [Ending::Forced, Ending::Stopped]);
    }
}

fn idler() -> Branch {
    idle().boxed()
}

fn pass() -> Branch {
    succeed().boxed()
}

deepest! {
    of_own_decorators: |child| child.decorate("own", async |_, child| child.run().await).boxed(),
    of_the_longest_tuples_at_once: |child| {
        let p = pass;
        join((p(), p(), p(), p(), p(), p(), p(), p(), p(), p(), p(), child)).boxed()
    },
    of_sequences: |child| sequence(vec![child]).boxed(),
    of_reactive_sequences: |child| reactive_sequence(vec![pass(), child]).boxed(),
    of_races: |child| race(vec![child]).boxed(),
    of_wide_races: |child| race(std::iter::once(child).chain(vec![effect("skip", |_: &mut Npc, _| SKIPPED).boxed(); 64]).collect::<Vec<_>>()).boxed(),
    of_the_longest_tuples: |child| {
        let p = pass;
        sequence((p(), p(), p(), p(), p(), p(), p(), p(), p(), p(), child, idler())).boxed()
    },
    of_timeouts: |child| child.timeout(FRAME * 99).boxed(),
    of_loops: |child| forever(child).boxed(),
    of_guards: |child| guard(A.is(false), child).boxed(),
    of_graces: |child| child.grace(FRAME * 99).boxed(),
    of_cleanups: |child| child.finally(pass()).boxed(),
    of_services: |child| child.service(pass()).boxed(),
}

#[test]
fn a_deeper_tree_is_refused() {
    for depth in [MAX_DEPTH + 1, 20_000] {
        let error = Tree::try_new("deep", nest(|child| child.invert().boxed(), depth)).unwrap_err();
        assert_eq!(error.problem, BuildProblem::TooDeep);
    }
}

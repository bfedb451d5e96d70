//! Tuples, arrays and `Vec`s of children behave alike, and so do wide lists.

use arborway::prelude::*;

use crate::support::*;

const OUTCOMES: [Outcome; 4] = [Ok(()), FAILED, SKIPPED, ERROR];

/// A composite over the same three children as a `Vec`, an array and a tuple.
macro_rules! forms {
    ($children:expr, $($composite:ident),+) => {
        [$({
            let [a, b, c] = $children.clone();
            [$composite($children.to_vec()).boxed(), $composite($children.clone()).boxed(), $composite((a, b, c)).boxed()]
        }),+]
    };
}

fn child(name: &'static str, frames: u32, outcome: Outcome) -> Branch {
    Work { frames: Some(frames), outcome, cleanup: Some(1), ..Work::new(name) }.node()
}

#[test]
fn tuples_arrays_and_vecs_agree() {
    for pattern in 0..64 {
        let outcome = |index: usize| OUTCOMES[pattern >> (2 * index) & 3];
        let children = [
            child("a", 2, outcome(0)),
            child("b", pattern as u32 % 3, outcome(1)),
            child("c", 2, outcome(2)),
        ];
        for forms in forms!(children, sequence, selector, race, race_ok, join, try_join) {
            let stop = [1, 3, 30][pattern / 3 % 3];
            let [vec, array, tuple] =
                forms.map(|form| Scenario::new(form).stop_at(stop).play_on(Driver::Stage).trace());
            assert_eq!((&vec, &vec), (&array, &tuple));
        }
    }
}

#[test]
fn empty_lists_agree() {
    macro_rules! check {
        ($($composite:ident: $outcome:expr),+) => {$(
            play($composite(Vec::<Branch>::new())).ends(0, $outcome);
            play($composite(())).ends(0, $outcome);
        )+};
    }
    check!(sequence: Ok(()), selector: FAILED, race: FAILED, race_ok: FAILED, join: Ok(()), try_join: Ok(()));
}

#[test]
fn wide_lists_agree_with_narrow_ones() {
    let skipped = effect("padding", |_: &mut Npc, _| SKIPPED).boxed();
    let timer = act("timer", async |cx| {
        cx.until_stopped(tokio::time::sleep(FRAME * 3)).await.map(|()| note("rang"))
    });
    let busy = forever(said("busy")).boxed().timeout(FRAME * 2).ends_with(SKIPPED).boxed();
    let keyed = guard(A.is(false), long("keyed", 3)).boxed();
    for outcome in OUTCOMES {
        let children = [
            child("a", 3, outcome),
            timer.clone(),
            busy.clone(),
            keyed.clone(),
            child("b", 5, Ok(())),
        ];
        for composite in [race, race_ok, join, try_join] {
            for stop in [1, 3, 4, 30] {
                let [narrow, just_wide, wide] = [0, 12, 40].map(|padding| {
                    let padded = children.iter().flat_map(|child| {
                        [vec![skipped.clone(); padding], vec![child.clone()]].concat()
                    });
                    let scenario = Scenario::new(composite(padded.collect::<Vec<_>>()));
                    let record = scenario.at(4, Cue::Set(A, true)).stop_at(stop).play();
                    (record.story(), record.end)
                });
                assert_eq!((&narrow, &narrow), (&just_wide, &wide));
            }
        }
    }
}

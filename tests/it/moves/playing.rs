//! Inputs, and the bounds on what is played.

use std::cell::Cell;

use super::*;

#[test]
fn a_ticket_is_answered_in_every_play() {
    let open = || request("open", |_: &mut (), jobs: &mut Vec<Ticket>, it| jobs.push(it));
    let start = || Trial::in_world(sequence((open(), wait(FRAME * 2))), (), Vec::new());
    let answer = |trial: &mut Trial<(), Vec<Ticket>>| {
        trial.world_mut().pop().unwrap().answer(()).unwrap();
    };
    let check = || Trial::across_moves(start).compare_world(|_| ());
    check().answer_at(4, answer).assert_same();

    let too_late = check().at(4, answer).first_difference().unwrap();
    assert_eq!(too_late.moves, [3]);
    assert!(too_late.to_string().contains("`answer_at`"));
}

#[test]
fn a_tree_that_is_to_be_switched_to_must_be_given() {
    let next = Tree::new("next", wait(FRAME * 2));
    let switching = || {
        check(stand_in("work").never_ends().cleanup(3)).at(2, |trial| {
            let (stage, id) = trial.stage();
            stage.switch_tree(id, &next).unwrap();
        })
    };
    let refusal = switching().first_difference().unwrap().to_string();
    assert!(refusal.contains("the move failed") && refusal.contains("`other_trees`"), "{refusal}");
    switching().other_trees(&[&next]).assert_same();
}

#[test]
#[should_panic = "an input for frame 9, but the play is over after 3 frames"]
fn an_input_that_is_never_given_is_refused() {
    check(wait(FRAME * 2)).at(9, |trial| _ = trial.request_stop()).assert_same();
}

#[test]
#[should_panic = "the check steps the trial"]
fn an_input_that_steps_is_refused() {
    check(wait(FRAME * 5)).at(1, |trial| _ = trial.tick()).assert_same();
}

#[test]
fn a_short_tree_is_moved_after_each_frame_and_an_endless_one_within_bounds() {
    let plays = |root: Boxed<()>| {
        let (tree, plays) = (Tree::new("t", root), Cell::new(0));
        let start = || {
            plays.update(|plays| plays + 1);
            Trial::of(&tree, (), ())
        };
        Trial::across_moves(start).assert_same();
        // Two plays make no move, and one makes all.
        plays.get() - 3
    };
    assert_eq!(plays(wait(FRAME * 30).boxed()), 30);
    assert!((20..=25).contains(&plays(idle().boxed())));
}

#[test]
fn a_short_leaf_among_thousands_of_frames_is_found() {
    let late = || check(sequence((wait(FRAME * 1234), careless(pay), wait(FRAME * 1000))));
    assert_eq!(late().first_difference().unwrap().moves, [1234]);
    late().frames(20).assert_same();
}

//! A ticket that is answered between two ticks, before a move or a reload.

use super::moves::{all_tell, nth};
use super::*;

type Desk = Vec<Ticket>;

/// With a key, the leaf has more records than its ticket.
fn biter(takes_a_key: bool) -> Tree<Diary, Desk> {
    let bite = request("bite", move |_: &mut Diary, desk: &mut Desk, ticket| {
        takes_a_key.then(|| Cx::<Diary, Desk>::current().idempotency_key());
        desk.push(ticket);
    });
    let say = |text| effect(text, move |diary: &mut Diary, _: &mut Desk| write(diary, text));
    Tree::new("wolf", forever(selector((sequence((bite, say("hit"))), say("missed")))))
}

#[test]
fn an_answer_a_failure_and_a_dropped_ticket_are_all_kept() {
    let work = |frame, _: &mut Stage<Diary, Desk>, desk: &mut Desk| match frame {
        3 | 20 => desk.pop().unwrap().answer(()).unwrap(),
        9 => desk.pop().unwrap().fail().unwrap(),
        14 => desk.clear(),
        _ => {}
    };
    for takes_a_key in [false, true] {
        all_tell(|| vec![biter(takes_a_key)], work, "3 hit, 9 missed, 14 missed, 20 hit");
    }
}

#[test]
fn an_answer_waits_for_a_paused_agent_through_many_moves() {
    let work = |frame, stage: &mut Stage<Diary, Desk>, desk: &mut Desk| match frame {
        3 => {
            stage.pause(nth(0)).unwrap();
            desk.pop().unwrap().answer(()).unwrap();
        }
        9 => stage.resume(nth(0)).unwrap(),
        _ => {}
    };
    all_tell(|| vec![biter(false)], work, "9 hit");
}

#[test]
fn a_snapshot_leaves_the_answer_to_its_host_too() {
    let (tree, mut host, mut desk) = (biter(false), Stage::new(), Desk::new());
    host.spawn(&tree, Diary::new());
    host.tick(&mut desk, FRAME);
    host.snapshot().unwrap();
    desk.pop().unwrap().answer(()).unwrap();
    assert_eq!(host.snapshot(), host.snapshot());
    let saved = golden::file("v1.answer.snapshot", || host.snapshot().unwrap());
    for mut stage in [Stage::restore(&saved, [&tree]).unwrap(), host] {
        stage.tick(&mut desk, FRAME);
        assert_eq!(stage.agent(nth(0)).unwrap(), &["1 hit"]);
    }
}

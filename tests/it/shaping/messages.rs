//! A leaf that reads all the messages that are waiting.

use super::*;

#[test]
fn three_hits_a_frame_all_count() {
    let take_hits = on_each_event(&MAIL, |damage: &mut u32, _, hit| *damage += hit);
    let mut trial = Trial::new(forever(take_hits), 0);
    for frame in 1..=100 {
        trial.send(&MAIL, 1).send(&MAIL, 2).send(&MAIL, 3).tick();
        assert_eq!(*trial.agent(), frame * 6);
    }
}

#[test]
fn a_failure_reads_on_and_an_error_does_not() {
    let play = |second: Outcome| {
        let read = on_each_event(&MAIL, move |total: &mut u32, _, number| {
            *total += number;
            if number == 2 { second } else { Ok(()) }
        });
        let mut trial = Trial::new(read, 0);
        (trial.send(&MAIL, 1).send(&MAIL, 2).send(&MAIL, 4).finish(), *trial.agent())
    };
    assert_eq!([Ok(()), FAILED, ERROR].map(play), [(Ok(()), 7), (FAILED, 7), (ERROR, 3)]);
}

#[test]
fn a_handler_that_mails_its_own_agent_does_not_hold_the_frame() {
    let echo = on_each_event(&MAIL, |_: &mut u32, _, number| {
        let cx = Cx::<u32>::current();
        cx.send(cx.id(), &MAIL, number).is_ok()
    });
    assert_eq!(Trial::new(echo, 0).send(&MAIL, 1).tick().outcome(), Some(Ok(())));
}

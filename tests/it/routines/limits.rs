//! Time limits on steps, and messages that are taken only if they are there.

use arborway::testing::Trial;

use super::*;

const KNOCK: Topic<()> = Topic::new("knock");

/// Waits five frames for a word, and takes nine to tidy up after a stop.
fn listener() -> Trial<Vec<u8>> {
    let listen = routine("listen", async |r: Routine<Vec<u8>>| {
        let steps = async {
            let word = r.receive(&WORD).await;
            if word.is_err() {
                r.wait(FRAME * 9).await?;
                r.with("tidy", |heard, _| heard.push(0))?;
            }
            word
        };
        let word = r.timeout(FRAME * 5, steps).await?;
        r.with("keep", |heard, _| heard.push(word))
    });
    Trial::new(listen, Vec::new())
}

fn moved_on_every_frame(mut trial: Trial<Vec<u8>>) -> (Outcome, u64, Vec<u8>) {
    while trial.tick().outcome().is_none() {
        trial.migrate();
    }
    (trial.finish(), trial.frame(), trial.agent().clone())
}

#[test]
fn a_time_limit_fails_and_a_result_on_its_frame_beats_it() {
    assert_eq!(moved_on_every_frame(listener()), (Err(Halt::Failed), 5, vec![]));
    let mut trial = listener();
    trial.ticks(5).migrate().send(&WORD, 7);
    assert_eq!(moved_on_every_frame(trial), (Ok(()), 5, vec![7]));
}

#[test]
fn a_stop_is_not_taken_for_the_limit_and_does_not_cut_a_cleanup_short() {
    let mut trial = listener();
    trial.ticks(2).request_stop();
    assert_eq!(moved_on_every_frame(trial), (Err(Halt::Stopped), 11, vec![0]));
}

#[test]
fn early_messages_can_be_dropped_and_a_replay_agrees() {
    let count = routine("count", async |r: Routine<Vec<u8>>| {
        let mut early = 0;
        while r.try_receive(&KNOCK)?.is_some() {
            early += 1;
        }
        r.wait(FRAME * 2).await?;
        r.with("keep", |heard, _| heard.push(early))
    });
    let mut trial = Trial::new(count, Vec::new());
    trial.send(&KNOCK, ()).send(&KNOCK, ());
    assert_eq!(moved_on_every_frame(trial), (Ok(()), 2, vec![2]));
}

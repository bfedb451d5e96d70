//! The stage that the golden file of routines holds, which the fuzzers start from too.
//!
//! Between them its journals have every kind of step, line and open step. The file is from another
//! build, so its branches are also told apart as they are after a deploy.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use futures::FutureExt;

use super::*;

type Script = Routine<Diary>;

const WORD: Topic<u8> = Topic::new("word");
const GOLD: Key<u32> = Key::new("gold");

thread_local! {
    /// The game, as far as tickets go.
    static DESK: Cell<Option<Ticket<u8>>> = const { Cell::new(None) };
}

fn note(r: Script, text: impl ToString) -> Outcome {
    let text = text.to_string();
    r.with("note", |diary, _| write(diary, &text))
}

fn page() -> Tree<Diary> {
    Tree::new("page", pause("fetch", 1))
}

/// Takes four frames to stop.
fn sentry() -> Tree<Diary> {
    Tree::new("sentry", idle().finally(sequence([pause("leave", 4), say("left")])))
}

async fn every_step(r: Script) -> Outcome {
    let id = r.with("id", |_, _| Cx::<Diary>::current().id())?;
    let (version, roll) = (r.version("second", 2)?, r.random()?);
    r.set(&GOLD, 7)?;
    r.send(id, &WORD, 9)?;
    let (gold, word) = (r.get(&GOLD)?, r.receive(&WORD).await?);
    let refusal = r.call("refused", async |_| Err::<u8, _>(Halt::Failed)).await;
    let answer = r.request("asked", |_, _, ticket| _ = ticket.answer(4_u8)).await?;
    let sum = r.section("sum", async || r.with("add", |_, _| 2 + 3)).await?;
    r.run(&Tree::new("bow", say("bows"))).await?;
    r.spawn(&page(), Diary::new())?;
    let now = r.now()?;
    let exit = r.exit_of(r.spawn_owned(&page(), Diary::new())?).await?;
    r.wait(FRAME * 4).await?;
    note(
        r,
        format!("{version} {roll:.3} {gold:?} {word} {refusal:?} {answer} {sum} {exit:?} {now:?}"),
    )
}

async fn branches(r: Script) -> Outcome {
    let march = async |name: &str, frames: u32| {
        note(r, format!("{name} sets out"))?;
        r.wait(FRAME * frames).await?;
        note(r, format!("{name} arrives"))
    };
    futures::try_join!(march("foot", 2), march("horse", 1))?;
    futures::select_biased! {
        arrived = march("late", 9).fuse() => arrived,
        arrived = march("early", 4).fuse() => arrived,
    }
}

async fn laps(r: Script) -> Outcome {
    let round = async |lap: u8| {
        let walk = Tree::new("walk", sequence([pause("walk", 2), say("walked")]));
        r.section("walk", || r.run(&walk)).await?;
        Ok(if lap < 2 { Continue(lap + 1) } else { Break(lap) })
    };
    note(r, r.laps("rounds", 0, round).await?)
}

async fn calling(r: Script) -> Outcome {
    let call = r.call("grant", async |key| {
        if Cx::<Diary>::current().frame() < 3 {
            std::future::pending::<()>().await;
        }
        Ok(key.to_string())
    });
    let key = futures::select_biased! {
        key = call.fuse() => key?,
        // The call is made again only after a move.
        _ = r.wait(FRAME * 9).fuse() => return Err(Halt::Failed),
    };
    note(r, key.split_once('-').or_fail()?.1)
}

async fn answered(r: Script) -> Outcome {
    note(r, r.request("path", |_, _, ticket| DESK.set(Some(ticket))).await?)
}

async fn abandoning(r: Script) -> Outcome {
    futures::select_biased! {
        _ = r.run(&sentry()).fuse() => {}
        _ = r.wait(FRAME).fuse() => {}
    }
    r.run(&Tree::new("relief", say("relieved"))).await
}

async fn cleaning_up(r: Script) -> Outcome {
    let stopped = r.wait(FRAME * 99).await;
    r.wait(FRAME * 4).await?;
    note(r, format!("{stopped:?}"))
}

async fn shielded(r: Script) -> Outcome {
    r.shield(r.wait(FRAME * 5)).await?;
    note(r, format!("{:?}", r.wait(FRAME).await))
}

async fn stopping_a_tree(r: Script) -> Outcome {
    note(r, format!("{:?}", r.run(&sentry()).await))
}

async fn with_an_error(r: Script) -> Outcome {
    let ended = r.call("ask", async |_| Err::<(), _>(std::fmt::Error).or_error()).await;
    r.wait(FRAME * 5).await?;
    ended
}

/// The trees of the agents in the order of their ids, and then that of the pages.
pub(crate) fn trees() -> Vec<Tree<Diary>> {
    macro_rules! trees {
        ($($script:ident),+) => {
            vec![$(Tree::new(stringify!($script), routine("script", $script)),)+ page()]
        };
    }
    trees![
        cleaning_up,
        shielded,
        stopping_a_tree,
        every_step,
        branches,
        laps,
        calling,
        answered,
        abandoning,
        with_an_error
    ]
}

/// The stage after three frames. Its first three agents were asked to stop in the second.
pub(crate) fn stage() -> Stage<Diary> {
    let (mut stage, mut trees) = (Stage::with_seed(7), trees());
    trees.pop();
    let ids: Vec<_> = trees.iter().map(|tree| stage.spawn(tree, Diary::new())).collect();
    tick(&mut stage, 1);
    ids[..3].iter().for_each(|&id| stage.request_stop(id).unwrap());
    tick(&mut stage, 2);
    DESK.take().unwrap().answer(6).unwrap();
    stage
}

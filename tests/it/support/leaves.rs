//! Leaves that write down what happens to them.

use std::collections::BTreeMap;
use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard};

use arborway::prelude::*;

use super::{Branch, FRAME, STOPPED};

/// An agent. Its clones share one diary, which outlives a dropped driver.
#[derive(Clone, Debug, Default)]
pub(crate) struct Npc(Arc<Mutex<Diary>>);

#[derive(Clone, Debug, Default)]
pub(super) struct Diary {
    /// The frame and the text of each line.
    pub(super) lines: Vec<(u64, String)>,
    pub(super) polls: BTreeMap<&'static str, u32>,
    pub(super) alive: u32,
}

impl Npc {
    pub(super) fn diary(&self) -> MutexGuard<'_, Diary> {
        self.0.lock().unwrap()
    }

    /// The diary so far, as in `"0 start a, 3 done a"`.
    pub(crate) fn story(&self) -> String {
        tell(&self.diary().lines)
    }

    fn write(&self, text: String) {
        let frame = Cx::<Self>::current().frame();
        self.diary().lines.push((frame, text));
    }
}

pub(super) fn tell(lines: &[(u64, String)]) -> String {
    let lines: Vec<_> = lines.iter().map(|(frame, text)| format!("{frame} {text}")).collect();
    lines.join(", ")
}

/// Writes a line in the diary of the agent that is being polled.
pub(crate) fn note(text: impl Into<String>) {
    Cx::<Npc>::current().with(|npc, _| npc.write(text.into()));
}

/// An instant leaf that writes its name.
pub(crate) fn said(name: &'static str) -> Branch {
    effect(name, move |npc: &mut Npc, _| npc.write(name.into())).boxed()
}

/// A condition on a key that guards have to poll, since they cannot see what it reads.
pub(crate) fn flag(key: Key<bool>) -> Branch {
    condition("flag", move |_: &Npc, _| Cx::<Npc>::current().get(&key) == Some(true)).boxed()
}

/// An action. Its future is boxed, so that all of them are one kind of node to compile.
pub(crate) fn act<F: Future<Output = Outcome> + Send + 'static>(
    name: &'static str,
    run: impl FnOnce(Cx<Npc>) -> F + Clone + Send + Sync + 'static,
) -> Branch {
    type Boxed = Pin<Box<dyn Future<Output = Outcome> + Send>>;

    fn erased(name: &'static str, run: Arc<dyn Fn(Cx<Npc>) -> Boxed + Send + Sync>) -> Branch {
        action(name, move |cx| run(cx)).boxed()
    }

    erased(name, Arc::new(move |cx| Box::pin(run.clone()(cx))))
}

/// An async leaf. Each run writes `start`, then `stop` if it hears one, and last exactly one of
/// `done`, `clean` (it wound down) and `drop` (it was cut short).
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) name: &'static str,
    /// `None` never ends.
    pub(crate) frames: Option<u32>,
    pub(crate) outcome: Outcome,
    /// The frames that it takes to wind down. With `None` it does not listen, and never ends.
    pub(crate) cleanup: Option<u32>,
    /// What it says once it has wound down.
    pub(crate) answer: Outcome,
}

/// Succeeds after `frames`, and stops at once if asked.
pub(crate) fn ok(name: &'static str, frames: u32) -> Branch {
    ends(name, frames, Ok(()))
}

/// Ends with `outcome` after `frames`, and stops at once if asked.
pub(crate) fn ends(name: &'static str, frames: u32, outcome: Outcome) -> Branch {
    Work { frames: Some(frames), outcome, ..Work::new(name) }.node()
}

/// Never ends by itself, and takes `cleanup` frames to wind down.
pub(crate) fn long(name: &'static str, cleanup: u32) -> Branch {
    Work { cleanup: Some(cleanup), ..Work::new(name) }.node()
}

impl Work {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, frames: None, outcome: Ok(()), cleanup: Some(0), answer: STOPPED }
    }

    /// Awaits a foreign future for ever, and so is not listening.
    pub(crate) fn deaf(name: &'static str) -> Branch {
        Self { cleanup: None, ..Self::new(name) }.node()
    }

    pub(crate) fn node(self) -> Branch {
        act(self.name, async move |cx| {
            let npc = cx.with(|npc, _| npc.clone());
            let mut run = pin!(self.run(cx, Life::begin(&npc, self.name)));
            poll_fn(|task| {
                *npc.diary().polls.entry(self.name).or_default() += 1;
                run.as_mut().poll(task)
            })
            .await
        })
    }

    async fn run(self, cx: Cx<Npc>, mut life: Life) -> Outcome {
        let Some(cleanup) = self.cleanup else { return pending().await };
        let worked = match self.frames {
            Some(frames) => cx.wait(FRAME * frames).await,
            None => cx.until_stopped(pending()).await,
        };
        if worked.is_ok() {
            life.last_word = "done";
            return self.outcome;
        }
        life.write("stop");
        if cx.wait(FRAME * cleanup).await.is_err() {
            life.write("stop");
        }
        life.last_word = "clean";
        self.answer
    }
}

struct Life {
    npc: Npc,
    name: &'static str,
    last_word: &'static str,
}

impl Life {
    fn begin(npc: &Npc, name: &'static str) -> Self {
        let life = Self { npc: npc.clone(), name, last_word: "drop" };
        life.write("start");
        npc.diary().alive += 1;
        life
    }

    fn write(&self, word: &str) {
        self.npc.write(format!("{word} {}", self.name));
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.write(self.last_word);
        self.npc.diary().alive -= 1;
    }
}

//! A pedlar walks, rests, and greets an old friend whenever the two are in one zone.
//!
//! Nothing here knows of borders or hosts.

use std::time::Duration;

use arborway::LifelongId;
use arborway::prelude::*;
use serde::{Deserialize, Serialize};

use crate::land::Land;

const SPEED: f32 = 4.0;
const GREETING: Topic<LifelongId> = Topic::new("greeting");

#[derive(Serialize, Deserialize)]
pub(crate) struct Pedlar {
    /// Along the road of its zone.
    pub x: f32,
    /// How far it has still to walk. West is negative.
    to_go: f32,
    /// This names the same pedlar in every zone.
    friend: Option<LifelongId>,
    greetings: u32,
}

impl Pedlar {
    pub(crate) fn new(x: f32, friend: Option<LifelongId>) -> Self {
        Self { x, to_go: 0.0, friend, greetings: 0 }
    }
}

pub(crate) fn tree() -> Tree<Pedlar, Land> {
    let listen = on_event(&GREETING, |pedlar: &mut Pedlar, _: &mut Land, from| {
        pedlar.friend.get_or_insert(from);
        pedlar.greetings += 1;
    });
    let day =
        sequence((effect("choose a goal", choose), step("walk", walk), routine("rest", rest)));
    Tree::new("pedlar", race((forever(listen), forever(day))))
}

fn choose(pedlar: &mut Pedlar, _: &mut Land) {
    pedlar.to_go = (Cx::<Pedlar, Land>::current().random() as f32 - 0.5) * 80.0;
}

fn walk(pedlar: &mut Pedlar, _: &mut Land, step: Step) -> Progress {
    let most = SPEED * step.dt.as_secs_f32();
    let stride = pedlar.to_go.clamp(-most, most);
    pedlar.x += stride;
    pedlar.to_go -= stride;
    if pedlar.to_go == 0.0 { Progress::Done(Ok(())) } else { Progress::Running }
}

async fn rest(r: Routine<Pedlar, Land>) -> Outcome {
    r.with("greet", |pedlar, _| {
        let cx = Cx::<Pedlar, Land>::current();
        if let Some(friend) = pedlar.friend.and_then(|friend| cx.find(friend)) {
            // A friend with too many unread greetings can do without this one.
            let _ = cx.send(friend, &GREETING, cx.lifelong_id());
        }
    })?;
    r.wait(Duration::from_secs_f64(1.0 + r.random()? * 4.0)).await
}

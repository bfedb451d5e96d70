//! The step by which an agent crosses to another zone.

use tokio::sync::oneshot;

use super::handle::Routine;
use super::journal::Kept;
use super::line::{Kind, Title};
use super::sources;
use super::step::{Keep, Step, begin};
use crate::cx::in_tree;
use crate::cx::or_halt::raise;
use crate::engine::context::scope::Scope;
use crate::model::names::Zone;
use crate::{Halt, Outcome};

impl<A: 'static, W: 'static> Routine<A, W> {
    /// Has this agent, with all that it owns, [sent](crate::Stage::send_to_zone) to `zone` at the end of
    /// the frame. The step ends there, or at once if the agent is there already.
    ///
    /// It fails if `zone` refuses them, once they are back. It is a [`Halt::Error`] if they cannot be
    /// sent, as from a stage that has no border.
    ///
    /// ```
    /// use arborway::{migration::Zone, prelude::*};
    ///
    /// async fn trade(r: Routine<u32>, town: &Zone, forest: &Zone) -> Outcome {
    ///     r.go_to_zone(forest).await?;
    ///     r.with("buy furs", |gold, _| *gold -= 7)?;
    ///     r.go_to_zone(town).await?;
    ///     r.with("sell furs", |gold, _| *gold += 10)
    /// }
    /// ```
    #[track_caller]
    pub fn go_to_zone(&self, zone: &Zone) -> impl Future<Output = Outcome> + Send + use<A, W> {
        // A refusal of an earlier crossing is no answer to this one.
        let keep = Keep::New(&mut |scope| {
            take_refusal(scope);
            Kept::Nothing
        });
        let (step, zone) =
            (begin(Title::new(Kind::GoToZone, zone.as_str()), self.site(0), keep), zone.clone());
        Step::new(step, sources::outside(move || cross(zone)))
    }
}

fn take_refusal(scope: &Scope<'_>) -> Option<String> {
    scope.state().in_lasting(|lasting| lasting.refusal.take())
}

/// It starts again after each move, and so finds where that has left the agent.
async fn cross(to: Zone) -> Outcome {
    let (reply, failure) = oneshot::channel();
    let has_arrived = in_tree(|scope| {
        let Some(border) = &scope.tick.border else {
            return Err(raise(
                "the stage has no border; call `Game::on_arrival`, or make a `Border` for it",
            ));
        };
        if let Some(reason) = take_refusal(scope) {
            return Err(Halt::failed_because(format_args!(
                "zone `{}` refused it: {reason}",
                to.as_str()
            )));
        }
        let has_arrived = border.zone == to;
        if !has_arrived {
            border.wanted.borrow_mut().push((scope.agent().id, to, reply));
        }
        Ok(has_arrived)
    })?;
    if has_arrived {
        return Ok(());
    }
    // An agent that is sent never hears.
    Err(raise(failure.await.unwrap_or_else(|_| "the stage's border was closed".into())))
}

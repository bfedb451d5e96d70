//! A time limit on some of a routine's steps.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use super::handle::Routine;
use crate::Halt;

impl<A: 'static, W: 'static> Routine<A, W> {
    /// Gives the result of `steps`, or drops them and fails once `limit` of game time has passed. A
    /// result beats the limit in the same frame.
    ///
    /// A request to stop goes to `steps`, which may then clean up for as long as the grace period lasts.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use arborway::{prelude::*, testing::Trial};
    /// const ANSWER: Topic<bool> = Topic::new("answer");
    ///
    /// let ask = routine("ask", async |r: Routine<()>| {
    ///     let is_yes = r.timeout(Duration::from_secs(30), r.receive(&ANSWER)).await?;
    ///     is_yes.or_fail()
    /// });
    /// assert_eq!(Trial::new(ask, ()).finish(), Err(Halt::Failed));
    /// ```
    #[track_caller]
    pub fn timeout<T, F: IntoFuture<Output = Result<T, Halt>>>(
        &self,
        limit: Duration,
        steps: F,
    ) -> impl Future<Output = Result<T, Halt>> + use<A, W, T, F> {
        let wait = self.wait(limit);
        async move {
            let (mut steps, mut wait) = (pin!(steps.into_future()), pin!(Some(wait)));
            poll_fn(|task| {
                let polled = steps.as_mut().poll(task);
                match wait
                    .as_mut()
                    .as_pin_mut()
                    .filter(|_| polled.is_pending())
                    .map(|it| it.poll(task))
                {
                    Some(Poll::Ready(Ok(()))) => {
                        Poll::Ready(Err(Halt::failed_because("a time limit ran out")))
                    }
                    Some(Poll::Ready(Err(_))) => {
                        wait.set(None);
                        Poll::Pending
                    }
                    _ => polled,
                }
            })
            .await
        }
    }
}

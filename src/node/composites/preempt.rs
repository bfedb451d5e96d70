//! How a sequence or a selector leaves its running child for an earlier one.

use super::fold::Fold;
use super::serial::{Form, Serial};
use crate::engine::recheck::watcher::{self, Watcher};
use crate::node::kit::*;

impl<F: Form, const SELECTS: bool> Serial<F, SELECTS> {
    /// The guards of the branches before `running`.
    pub(super) fn armed<'a>(
        &'a self,
        form: (&'a F::State, &'a F::Order),
        running: usize,
    ) -> impl Iterator<Item = &'a Watcher> {
        let watchers = self.watchers.iter();
        watchers.filter(move |watcher| self.form.precedes(form, watcher.branch, running))
    }

    /// The request of the guard with the highest priority among those that have just fired, in the
    /// branches before `branch`.
    fn check_guards(
        &self,
        form: (&F::State, &F::Order),
        node: &mut Active<'_>,
        branch: usize,
    ) -> Option<Request> {
        let mut best: Option<(usize, Request)> = None;
        for watcher in self.armed(form, branch) {
            let Some(request) = watcher.check(node) else {
                continue;
            };
            if request.cause == StopCause::Error {
                return Some(request);
            }
            if best.is_none_or(|(branch, _)| self.form.precedes(form, watcher.branch, branch)) {
                best = Some((watcher.branch, request));
            }
        }
        best.map(|(_, request)| request)
    }

    /// Stops the running child if a guard or a re-check objects to it. Gives the child to carry on
    /// from, `None` being the first, or else how the node ends.
    #[inline(never)]
    pub(super) fn reconsider(
        &self,
        form: &mut F::State,
        order: &F::Order,
        mut node: Active<'_>,
    ) -> Poll<Result<Option<usize>, Halt>> {
        let node = &mut node;
        let objection = node
            .own_request()
            .or_else(|| {
                node.running().and_then(|running| self.check_guards((form, order), node, running))
            })
            .or_else(|| {
                let cause = self.form.objection(form, node, Fold::<SELECTS>::PASSES)?;
                Some(Request::new(cause, node.id()))
            });
        let Some(mut request) = objection else {
            return Poll::Ready(Ok(node.running()));
        };
        let asker = watcher::asker(&self.watchers, request);
        self.rest(node);
        let within = asker.map_or(self.form.within(), |asker| &asker.test.within);
        request.cause = ready!(node.request_within(request, within));
        let form = (&*form, order);

        let branch = loop {
            let branch = match watcher::asker(&self.watchers, request) {
                _ if request.cause == StopCause::Error => return Poll::Ready(Err(Halt::Error)),
                Some(asker) if !asker.restarts => return Poll::Ready(Err(Halt::Failed)),
                asker => asker.map(|asker| asker.branch),
            };
            // A higher guard may have turned true while the guards rested.
            match branch.and_then(|branch| self.check_guards(form, node, branch)) {
                Some(higher) => request = higher,
                None => break branch,
            }
        };
        for watcher in &self.watchers {
            if branch.is_none_or(|branch| self.form.precedes(form, branch, watcher.branch)) {
                watcher.reset(node);
            }
        }
        Poll::Ready(Ok(branch))
    }

    /// A child is left running, in a poll that began with `chosen`.
    #[inline(never)]
    pub(super) fn watch(
        &self,
        form: &mut F::State,
        order: &F::Order,
        mut node: Active<'_>,
        chosen: Option<usize>,
    ) {
        let Some(running) = node.running() else { return };
        let is_new_choice = chosen != Some(running);
        self.form.sleep(form, &node, is_new_choice);
        for watcher in self.armed((form, order), running) {
            if is_new_choice {
                watcher.arm(&mut node);
            }
            watcher.sleep(&node);
        }
    }

    pub(super) fn rest(&self, node: &mut Active<'_>) {
        watcher::rest(&self.watchers, node);
    }
}

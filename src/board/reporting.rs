//! Telling a board's [listeners](super::listeners) of its keys. One that has none pays a test for each
//! change.

use std::mem;
use std::sync::Arc;

use super::after_unlock::{AfterUnlock, Job};
use super::entries::Entries;
use super::handle::Board;
use super::listeners::{KeyListener, Listeners, Report};

impl Entries {
    /// The key has changed.
    #[inline]
    pub(super) fn report(&mut self, key: &str, after: &mut AfterUnlock) {
        if self.listeners().is_some() {
            self.report_to_each(key, after);
        }
    }

    #[cold]
    fn report_to_each(&mut self, key: &str, after: &mut AfterUnlock) {
        self.begin_report(after);
        let all = self.listeners().into_iter().flat_map(|listeners| &listeners.all);
        all.for_each(|to| self.report_to(to, key, true, after));
    }

    fn report_to(
        &self,
        to: &Arc<dyn KeyListener>,
        key: &str,
        is_change: bool,
        after: &mut AfterUnlock,
    ) {
        let value = self.get(key).and_then(|entry| entry.value.clone());
        let number = self.listeners().map_or(0, |listeners| listeners.reports);
        let report = Report { to: Arc::clone(to), key: key.to_owned(), value, is_change, number };
        after.push(Job::Report(Box::new(report)));
    }

    fn begin_report(&mut self, after: &mut AfterUnlock) {
        let listeners = self.listeners_mut();
        listeners.reports += 1;
        for spent in listeners.all.extract_if(.., |it| !it.is_listening()) {
            after.push(Job::DropListener(spent));
        }
    }

    /// Tells `listener` of the keys that are set, and of every later change.
    fn add_listener(&mut self, listener: Arc<dyn KeyListener>, after: &mut AfterUnlock) {
        self.begin_report(after);
        self.listeners_mut().all.reserve_exact(1);
        self.listeners_mut().all.push(Arc::clone(&listener));
        let held = self.iter().filter(|(_, entry)| entry.value.is_some());
        held.for_each(|(key, _)| self.report_to(&listener, key, false, after));
    }

    /// This board takes the place of `other`. A recording that hears this one already needs no second
    /// listener, which every party that crosses a border would otherwise add.
    pub(super) fn take_listeners_of(&mut self, other: &mut Self, after: &mut AfterUnlock) {
        if other.listeners().is_none() {
            return;
        }
        let Listeners { all, reports } = mem::take(other.listeners_mut());
        for listener in all {
            let own = self.listeners_mut();
            own.reports = own.reports.max(reports);
            if own.all.iter().any(|known| known.recording() == listener.recording()) {
                after.push(Job::DropListener(listener));
            } else {
                self.add_listener(listener, after);
            }
        }
    }
}

impl Board {
    pub(crate) fn add_listener(&self, listener: Arc<dyn KeyListener>) {
        self.locked(|own| own.entries.add_listener(listener, own.after));
    }
}

//! Telling a board's [listeners](super::listeners) of its keys. One that has none pays a test for each
//! change.

use std::sync::Arc;

use super::after_unlock::{AfterUnlock, Job};
use super::entries::Entries;
use super::handle::Board;
use super::listeners::{KeyListener, Report};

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
        self.drop_spent_listeners(after);
        self.listeners().into_iter().flatten().for_each(|to| self.report_to(to, key, true, after));
    }

    fn report_to(
        &self,
        to: &Arc<dyn KeyListener>,
        key: &str,
        is_change: bool,
        after: &mut AfterUnlock,
    ) {
        let value = self.get(key).and_then(|entry| entry.value.clone());
        let report = Report { to: Arc::clone(to), key: key.to_owned(), value, is_change };
        after.push(Job::Report(Box::new(report)));
    }

    fn drop_spent_listeners(&mut self, after: &mut AfterUnlock) {
        for spent in self.listeners_mut().extract_if(.., |it| !it.is_listening()) {
            after.push(Job::DropListener(spent));
        }
    }

    /// Tells `listener` of the keys that are set, and of every later change.
    pub(super) fn add_listener(&mut self, listener: Arc<dyn KeyListener>, after: &mut AfterUnlock) {
        self.drop_spent_listeners(after);
        let held = self.iter().filter(|(_, entry)| entry.value.is_some());
        held.for_each(|(key, _)| self.report_to(&listener, key, false, after));
        self.listeners_mut().reserve_exact(1);
        self.listeners_mut().push(listener);
    }
}

impl Board {
    pub(crate) fn add_listener(&self, listener: Arc<dyn KeyListener>) {
        self.locked(|own| own.entries.add_listener(listener, own.after));
    }
}

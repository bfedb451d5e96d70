//! The keys of one board, by name.

use std::collections::BTreeMap;

use super::change::Change;
use super::entry::Entry;
use super::listeners::Listeners;
use super::short_name::KeyName;
use super::value::Value;
use crate::base::Name;

/// Up to this many keys after the first are kept in a list, which is smaller and faster than a map.
const FEW: usize = 15;

#[derive(Default)]
pub(super) struct Entries {
    /// Inline, since there is a board for each squad or agent, and many have one key.
    first: Option<(KeyName, Entry)>,
    more: Option<Box<More>>,
}

#[derive(Default)]
struct More {
    few: Vec<(KeyName, Entry)>,
    rest: BTreeMap<Name, Entry>,
    /// Stands for the last change of every key without an entry, so that forgetting one hides none.
    forgotten: Change,
    listeners: Listeners,
}

impl Entries {
    #[inline]
    pub(super) fn get(&self, key: &str) -> Option<&Entry> {
        let (first, entry) = self.first.as_ref()?;
        if first.is(key) {
            return Some(entry);
        }
        let More { few, rest, .. } = self.more.as_deref()?;
        few.iter().find(|(name, _)| name.is(key)).map(|(_, entry)| entry).or_else(|| rest.get(key))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Entry> {
        let (first, entry) = self.first.as_mut()?;
        if first.is(key) {
            return Some(entry);
        }
        let More { few, rest, .. } = self.more.as_deref_mut()?;
        let found = few.iter_mut().find(|(name, _)| name.is(key));
        found.map(|(_, entry)| entry).or_else(|| rest.get_mut(key))
    }

    /// The key's value as this thread sees it.
    #[inline]
    pub(super) fn value(&self, key: &str) -> Option<&Value> {
        self.get(key)?.seen()
    }

    /// The key's last change as this thread sees it.
    #[inline]
    pub(super) fn change(&self, key: &str) -> Change {
        self.get(key).map_or_else(|| self.forgotten(), Entry::change)
    }

    pub(super) fn get_or_add(&mut self, key: &Name) -> &mut Entry {
        if self.get(key).is_none() {
            self.add(key);
        }
        self.get_mut(key).expect("it was just added")
    }

    fn add(&mut self, key: &Name) {
        let entry = Entry::new(self.forgotten());
        if self.first.is_none() {
            self.first = Some((KeyName::new(key), entry));
            return;
        }
        let More { few, rest, .. } = &mut **self.more.get_or_insert_default();
        if few.len() < FEW {
            // Room to spare adds up over many boards.
            few.reserve_exact(1);
            few.push((KeyName::new(key), entry));
        } else {
            rest.insert(key.clone(), entry);
        }
    }

    /// Forgets `key` if it is one of many and unused, so that passing names do not pile up.
    pub(super) fn tidy(&mut self, key: &str) {
        if let Some(More { rest, forgotten, .. }) = self.more.as_deref_mut()
            && rest.get(key).is_some_and(Entry::is_unused)
            && rest.remove(key).is_some_and(|entry| entry.change() != *forgotten)
        {
            *forgotten = Change::new();
        }
    }

    #[inline]
    pub(super) fn listeners(&self) -> Option<&Listeners> {
        self.more.as_ref().map(|more| &more.listeners).filter(|listeners| !listeners.all.is_empty())
    }

    pub(super) fn listeners_mut(&mut self) -> &mut Listeners {
        &mut self.more.get_or_insert_default().listeners
    }

    fn forgotten(&self) -> Change {
        self.more.as_ref().map_or(Change::NONE, |more| more.forgotten)
    }

    /// The entry, if there is exactly one.
    pub(super) fn only(&self) -> Option<(&str, &Entry)> {
        let (name, entry) = self.first.as_ref().filter(|_| self.more.is_none())?;
        Some((name.as_str(), entry))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Entry)> {
        let listed = self.first.iter().chain(self.more.iter().flat_map(|more| &more.few));
        let rest = self.more.iter().flat_map(|more| &more.rest);
        let listed = listed.map(|(name, entry)| (name.as_str(), entry));
        listed.chain(rest.map(|(name, entry)| (&**name, entry)))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Entry)> {
        let (few, rest) = self.more.as_deref_mut().map(|it| (&mut it.few, &mut it.rest)).unzip();
        let listed = self.first.iter_mut().chain(few.into_iter().flatten());
        let listed = listed.map(|(name, entry)| (name.as_str(), entry));
        listed.chain(rest.into_iter().flatten().map(|(name, entry)| (&**name, entry)))
    }
}

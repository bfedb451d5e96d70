//! A thread that saves when it is asked to, and not too often.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::lock;

/// After each save.
const REST: Duration = Duration::from_secs(30);

pub(super) struct Autosave {
    wishes: Arc<(Mutex<Wishes>, Condvar)>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Wishes {
    save: bool,
    end: bool,
}

impl Autosave {
    pub(super) fn start(save: impl Fn() + Send + 'static) -> io::Result<Self> {
        let wishes = Arc::<(Mutex<Wishes>, Condvar)>::default();
        let shared = Arc::clone(&wishes);
        let thread = thread::Builder::new().name("arborway-recorder".into()).spawn(move || {
            let (wishes, changed) = &*shared;
            let is_asked = || {
                let woken = changed.wait_while(lock(wishes), |it| !it.save && !it.end);
                std::mem::take(&mut woken.unwrap_or_else(PoisonError::into_inner).save)
            };
            while is_asked() {
                save();
                drop(changed.wait_timeout_while(lock(wishes), REST, |it| !it.end));
            }
        })?;
        Ok(Self { wishes, thread: Some(thread) })
    }

    pub(super) fn ask(&self) {
        lock(&self.wishes.0).save = true;
        self.wishes.1.notify_one();
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        lock(&self.wishes.0).end = true;
        self.wishes.1.notify_one();
        self.thread.take().map(JoinHandle::join);
    }
}

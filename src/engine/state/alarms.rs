//! A leaf's waits that are polled under a combinator's waker, which has to be told when they are due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::task::Waker;

use slab::Slab;

use crate::base::time::{FrameStamp, Time};

pub(crate) struct Alarm {
    pub(crate) at: Time,
    pub(crate) set_in: FrameStamp,
    /// Whether the wait must outlast that frame.
    pub(crate) is_held: bool,
    /// `None` once it has rung.
    pub(crate) waker: Option<Waker>,
}

#[derive(Default)]
pub(crate) struct Alarms {
    alarms: Slab<Alarm>,
    /// Times and places, earliest first. Those of alarms that are gone are passed over.
    queue: BinaryHeap<Reverse<(Time, usize)>>,
    /// Those that wait for the next frame, which no time can stand for.
    on_frame: Vec<usize>,
}

impl Alarms {
    pub(crate) fn get(&self, place: usize) -> Option<&Alarm> {
        self.alarms.get(place)
    }

    pub(crate) fn insert(&mut self, alarm: Alarm) -> usize {
        if self.queue.len() + self.on_frame.len() > 2 * self.alarms.len() + 16 {
            self.queue.clear();
            self.on_frame.clear();
            let mut alarms = std::mem::take(&mut self.alarms);
            alarms.iter().for_each(|(place, alarm)| self.enqueue(alarm.at, place));
            std::mem::swap(&mut self.alarms, &mut alarms);
        }
        self.enqueue(alarm.at, self.alarms.vacant_key());
        self.alarms.insert(alarm)
    }

    fn enqueue(&mut self, at: Time, place: usize) {
        match at {
            Time::NEVER => {}
            Time::NEXT_FRAME => self.on_frame.push(place),
            _ => self.queue.push(Reverse((at, place))),
        }
    }

    pub(crate) fn remove(&mut self, place: usize) {
        self.alarms.try_remove(place);
    }

    pub(crate) fn clear(&mut self) {
        self.alarms.clear();
        self.queue.clear();
        self.on_frame.clear();
    }

    fn is_set(&self, at: Time, place: usize) -> bool {
        self.get(place).is_some_and(|alarm| alarm.at == at && alarm.waker.is_some())
    }

    /// Rings them in the order of their places, which settles ties between a combinator's futures.
    pub(crate) fn ring_due(&mut self, now: Time, frame: FrameStamp) {
        let mut places = std::mem::take(&mut self.on_frame);
        while let Some(&Reverse((at, place))) = self.queue.peek()
            && at <= now
        {
            self.queue.pop();
            places.push(place);
        }
        places.sort_unstable();
        places.dedup();
        places.retain(|&place| match self.alarms.get_mut(place) {
            Some(alarm) if alarm.at == Time::NEXT_FRAME && alarm.set_in == frame => true,
            Some(alarm) if alarm.at <= now => {
                alarm.waker.take().into_iter().for_each(Waker::wake);
                false
            }
            _ => false,
        });
        self.on_frame = places;
    }

    pub(crate) fn ring_all(&mut self) {
        self.alarms.iter_mut().filter_map(|(_, alarm)| alarm.waker.take()).for_each(Waker::wake);
    }

    pub(crate) fn earliest(&mut self) -> Time {
        while let Some(&place) = self.on_frame.last() {
            if self.is_set(Time::NEXT_FRAME, place) {
                return Time::NEXT_FRAME;
            }
            self.on_frame.pop();
        }
        while let Some(&Reverse((at, place))) = self.queue.peek() {
            if self.is_set(at, place) {
                return at;
            }
            self.queue.pop();
        }
        Time::NEVER
    }
}

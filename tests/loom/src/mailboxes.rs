//! Messages from other threads.

use loom::future::block_on;
use loom::thread;

use crate::mailbox::{OwnMailbox, Topic};
use crate::model;

const NOISE: Topic<u8> = Topic::new("noise");

#[test]
fn a_sleeping_reader_gets_every_message_once() {
    model(|| {
        let own = OwnMailbox::default();
        for (mailbox, message) in [(own.clone(), 1), (own.clone(), 2)] {
            thread::spawn(move || mailbox.send(&NOISE, message).unwrap());
        }
        let mut heard = [(); 2].map(|()| block_on(own.receive(&NOISE)).unwrap());
        heard.sort_unstable();
        assert_eq!(heard, [1, 2]);
    });
}

#[test]
fn a_message_that_is_sent_during_a_save_keeps_its_place() {
    model(|| {
        let own = OwnMailbox::default();
        own.send(&NOISE, 1).unwrap();
        let mailbox = own.clone();
        thread::spawn(move || mailbox.send(&NOISE, 2).unwrap());
        assert_eq!(own.save().unwrap()[0].1[0], [1]);
        assert_eq!([(); 2].map(|()| block_on(own.receive(&NOISE)).unwrap()), [1, 2]);
    });
}

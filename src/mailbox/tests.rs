//! What the engine relies on and users cannot reach.

use std::pin::pin;
use std::task::Context;

use allocation_counter::measure;

use super::handle::Status;
use super::{Mailbox, OwnMailbox, SendError, Topic};
use crate::base::wakers::Wakers;

const HIT: Topic<u32> = Topic::new("hit");
const BLANK: Status = Status { has_news: false, has_unread: false };

#[test]
fn it_is_blank_without_messages_and_news() {
    let (own, mut wakers) = (OwnMailbox::default(), Wakers::default());
    wakers.grow(1);
    let mut wait = pin!(own.receive(&HIT));
    assert!(wait.as_mut().poll(&mut Context::from_waker(&wakers.waker(0))).is_pending());
    assert_eq!(own.status(), BLANK);
    own.send(&HIT, 1).unwrap();
    assert_eq!(own.try_receive(HIT), Some(Ok(1)));
    assert_eq!(own.status(), Status { has_news: true, ..BLANK });
    assert!(own.take_news() && own.status() == BLANK);
    own.send(&Topic::new("other"), 1).unwrap();
    assert_eq!(own.status(), Status { has_unread: true, ..BLANK });
}

#[test]
fn closing_gives_the_first_panic_and_drops_the_rest() {
    struct Bomb(u8);

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("bomb {}", self.0);
        }
    }

    let own = OwnMailbox::default();
    (1..4).for_each(|number| own.send(&Topic::transient("bombs"), Bomb(number)).unwrap());
    assert_eq!(own.close().unwrap_err().message(), "bomb 1");
    assert!(own.status() == BLANK && own.close().is_ok());
    assert_eq!(own.send(&HIT, 1), Err(SendError::Gone(1)));
}

#[test]
#[cfg(target_pointer_width = "64")]
fn with_a_waiting_reader_it_takes_one_small_block() {
    let (mut wakers, mut kept) = (Wakers::default(), None);
    wakers.grow(1);
    let made = measure(|| {
        let own = kept.insert(OwnMailbox::default());
        own.send(&HIT, 1).unwrap();
        own.try_receive(HIT).unwrap().unwrap();
    });
    assert!(made.count_current == 1 && made.bytes_current <= 112 && size_of::<Mailbox>() == 8);

    let (own, waker) = (kept.unwrap(), wakers.waker(0));
    let mut wait = pin!(own.receive(&HIT));
    let mut poll = || assert!(wait.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    assert_eq!(measure(|| (0..3).for_each(|_| poll())).count_total, 0);
}

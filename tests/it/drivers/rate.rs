//! Stepping a stage at a fixed rate.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use arborway::FixedRate;
use arborway::prelude::*;
use tokio::time::{Instant, advance};

use crate::support::FRAME;

/// The millisecond at which each of the next `count` frames begins.
async fn beats(rate: &mut FixedRate, began: Instant, count: usize) -> Vec<u128> {
    let mut beats = Vec::new();
    for _ in 0..count {
        assert_eq!(rate.next_frame().await, FRAME);
        beats.push(began.elapsed().as_millis());
    }
    beats
}

#[tokio::test(start_paused = true)]
async fn run_at_ticks_once_a_period_without_drift() {
    let period = Duration::from_nanos(16_666_667);
    for catch_up in [0, 5] {
        let (mut stage, began) = (Stage::<()>::new(), Instant::now());
        let until_601 = |stage: &mut Stage<()>, (): &mut ()| {
            if stage.frames() < 601 { Continue(()) } else { Break(stage.now()) }
        };
        let now = stage.run_at(&mut (), FixedRate::new(period).catch_up(catch_up), until_601).await;
        assert_eq!((now, began.elapsed().as_millis()), (period * 601, 10_001));
    }
}

#[tokio::test(start_paused = true)]
async fn a_short_stall_is_made_up_in_full() {
    let (mut rate, began) = (FixedRate::new(FRAME), Instant::now());
    rate.next_frame().await;
    advance(Duration::from_millis(35)).await;
    assert_eq!(beats(&mut rate, began, 5).await, [35, 35, 35, 40, 50]);
}

#[tokio::test(start_paused = true)]
async fn a_long_stall_is_made_up_only_within_the_bound() {
    for is_during_the_wait in [false, true] {
        let (mut rate, began) = (FixedRate::new(FRAME).catch_up(2), Instant::now());
        rate.next_frame().await;
        let stall = Duration::from_millis(1005);
        let after = if is_during_the_wait {
            futures::join!(beats(&mut rate, began, 5), advance(stall)).0
        } else {
            advance(stall).await;
            beats(&mut rate, began, 5).await
        };
        // The frame that is due, and two that were missed.
        assert_eq!(after, [1005, 1005, 1005, 1010, 1020]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_wait_loses_no_frame() {
    let (mut rate, began) = (FixedRate::new(FRAME), Instant::now());
    rate.next_frame().await;
    assert!(tokio::time::timeout(FRAME / 2, rate.next_frame()).await.is_err());
    assert_eq!(beats(&mut rate, began, 2).await, [10, 20]);
}

#[tokio::test(start_paused = true)]
async fn game_time_keeps_up_however_short_the_period() {
    let (mut rate, began, mut game) =
        (FixedRate::new(Duration::ZERO), Instant::now(), Duration::ZERO);
    while began.elapsed() < FRAME {
        game += rate.next_frame().await;
    }
    assert!(game >= FRAME);
}

//! Work outside the game.

use std::collections::BTreeSet;
use std::sync::Mutex;

use arborway::IdempotencyKey;

use super::*;

type Service = Arc<Mutex<Vec<IdempotencyKey>>>;

/// Makes two calls, two frames apart. The first time that a key is seen, its call hangs if `hangs`.
fn granting(service: &Service, hangs: bool) -> Tree<Diary> {
    let service = Arc::clone(service);
    tree_of(async move |r| {
        for _ in 0..2 {
            let grant = async |key| {
                let is_new = !service.lock().unwrap().contains(&key);
                service.lock().unwrap().push(key);
                if is_new && hangs {
                    std::future::pending::<()>().await;
                }
                Ok(service.lock().unwrap().len())
            };
            note(r, r.call("grant", grant).await?)?;
            frames(r, 2).await?;
        }
        Ok(())
    })
}

#[test]
fn each_call_has_a_key_of_its_own_and_is_not_made_again_once_it_has_ended() {
    let service = Service::default();
    assert_eq!(play(&granting(&service, false), |_| true, |_, _, _| {}), "0 1, 2 2, 4 Ok(())");
    assert_eq!(BTreeSet::from_iter(service.lock().unwrap().clone()).len(), 2);
}

#[test]
fn a_call_that_is_interrupted_is_made_again_with_its_key() {
    let service = Service::default();
    assert_eq!(play(&granting(&service, true), |_| true, |_, _, _| {}), "1 2, 4 4, 6 Ok(())");
    let keys = service.lock().unwrap();
    assert!(keys[0] == keys[1] && keys[1] != keys[2] && keys[2] == keys[3]);
}

#[test]
fn a_call_waits_until_its_key_is_durable_so_a_crash_repeats_the_key() {
    let service = Service::default();
    let tree = granting(&service, false);
    let (mut stage, _) = after(0, &tree);
    let (checkpoints, too_early) = (stage.keep_checkpoints(), stage.snapshot().unwrap());
    tick(&mut stage, 3);
    checkpoints.confirm(too_early.mark());
    tick(&mut stage, 1);
    assert_eq!(*service.lock().unwrap(), []);

    let durable = stage.snapshot().unwrap();
    checkpoints.confirm(durable.mark());
    tick(&mut stage, 5);
    let first = service.lock().unwrap()[0];
    assert_eq!(*service.lock().unwrap(), [first]);

    tick(&mut Stage::restore(&durable, [&tree]).unwrap(), 1);
    assert_eq!(*service.lock().unwrap(), [first, first]);
}

#[test]
fn laps_and_later_runs_of_the_leaf_get_new_keys() {
    let service = Service::default();
    let keys = Arc::clone(&service);
    let script = routine("script", async move |r: Script| {
        r.laps("twice", false, async |is_last| {
            r.call("grant", async |key| {
                keys.lock().unwrap().push(key);
                Ok(())
            })
            .await?;
            frames(r, 1).await?;
            Ok(if is_last { Break(()) } else { Continue(true) })
        })
        .await
    });
    play(&Tree::new("npc", script.repeat(2)), |_| true, |_, _, _| {});
    let keys = service.lock().unwrap();
    assert_eq!((keys.len(), BTreeSet::from_iter(keys.iter()).len()), (4, 4));
}

#[test]
fn a_call_can_drain_a_long_channel() {
    let tree = tree_of(async |r| {
        let drain = async |_| {
            let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
            (0..1_000).for_each(|n| sender.send(n).unwrap());
            drop(sender);
            let mut sum = 0u32;
            while let Some(n) = receiver.recv().await {
                sum += n;
            }
            Ok(sum)
        };
        note(r, r.call("drain", drain).await?)
    });
    assert_eq!(told(&tree), "0 499500, 0 Ok(())");
}

//! The bounds that word the compile errors in tests/ui must leave right programs as they are.

use arborway::prelude::*;
use arborway::testing::Trial;

use crate::support::FAILED;

fn outcome(root: impl Behavior<u32>) -> Outcome {
    Trial::new(root, 0).finish()
}

#[test]
fn a_block_within_a_leaf_needs_no_error_type() {
    let nested = action("nested", async |cx: Cx<u32>| {
        let inner = async {
            cx.next_frame().await?;
            Ok(5)
        };
        let five = cx.until_stopped(inner).await??;
        (five == 5).or_fail()
    });
    assert_eq!(outcome(nested), Ok(()));
}

#[test]
fn a_leaf_need_not_name_its_outcome() {
    let endless = action("endless", async |cx: Cx<u32>| {
        loop {
            cx.next_frame().await?;
            (cx.frame() < 3).or_fail()?;
        }
    });
    assert_eq!(outcome(endless), FAILED);
    assert_eq!(outcome(action("bare", async |_| Ok(()))), Ok(()));
    assert_eq!(outcome(action("ready", |_| std::future::ready(Err(Halt::Failed)))), FAILED);
}

#[test]
fn a_future_of_an_outcome_is_enough_for_generic_code() {
    fn twice<Fut>(run: fn(Cx<u32>) -> Fut) -> impl Behavior<u32>
    where
        Fut: Future<Output = Outcome> + Send + 'static,
    {
        action("twice", run).repeat(2)
    }

    assert_eq!(outcome(twice(|cx| cx.next_frame())), Ok(()));
}

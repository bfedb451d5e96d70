//! A stage of several shards, whose ids have a form of their own.

use std::sync::Arc;

use arborway::{ShardedStage, WorldView};

use super::*;

/// Its agents sleep for their number of frames, and then give that number as a command.
pub(crate) type Sharded = ShardedStage<u8, (), u8>;

pub(crate) fn tree() -> Tree<u8, WorldView<(), u8>> {
    let tell =
        effect("tell", |&mut own: &mut u8, view: &mut WorldView<(), u8>| view.push_command(own));
    Tree::new("in a shard", sequence((wait_with(|&own: &u8, _| FRAME * own.into()), tell)))
}

pub(crate) fn commands(stage: &mut Sharded, frames: u32) -> Vec<u8> {
    (0..frames).flat_map(|_| stage.tick(&Arc::new(()), FRAME)).collect()
}

/// Four shards after three frames. The second and the last have never had an agent, and the third
/// has a slot that is vacant and one that is in its second use.
pub(crate) fn stage() -> Sharded {
    let mut stage = Sharded::new(4);
    for (shard, frames) in [(0, 6), (2, 0), (2, 1), (2, 3), (2, 5)] {
        stage.shards_mut()[shard].spawn(&tree(), frames);
    }
    commands(&mut stage, 2);
    stage.shards_mut()[2].spawn(&tree(), 7);
    commands(&mut stage, 1);
    stage
}

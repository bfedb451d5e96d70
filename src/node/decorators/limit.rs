//! A cap on how many agents are in a branch at once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Waker;

use crate::base::codec::CodecError;
use crate::base::current_shard::{ShardId, defer};
use crate::base::lock;
use crate::node::kit::*;

/// A number of places for [`limit`](Decorate::limit), shared by any nodes, stages and threads.
///
/// Places are given in the order that they were asked for. A restore puts each agent back where it
/// was, holding a place or in the queue, even if that overfills the pool for a while.
///
/// On a [`ShardedStage`](crate::ShardedStage), places are taken and given up at the merge. So an
/// agent starts on the frame after the one on which it asks.
#[derive(Clone, Debug)]
pub struct Pool(Arc<Mutex<Places>>);

#[derive(Debug)]
struct Places {
    capacity: usize,
    taken: usize,
    /// By arrival, and then by a number that is unique here, since restored arrivals may clash.
    queue: BTreeMap<Spot, Option<Waker>>,
    next_number: u64,
}

type Spot = (u64, u64);

impl Places {
    fn join_queue(&mut self, arrival: Option<u64>) -> Spot {
        // A made-up arrival must not use the numbers up, or two claims could share a spot.
        let number = self.next_number.max(arrival.unwrap_or(0).min(u64::MAX / 2));
        self.next_number = number + 1;
        let spot = (arrival.unwrap_or(number), number);
        self.queue.insert(spot, None);
        spot
    }

    fn arrive(&mut self, queues: bool) -> Standing {
        if self.taken < self.capacity {
            self.taken += 1;
            Standing::Inside
        } else if queues {
            Standing::Queued(self.join_queue(None))
        } else {
            Standing::Refused
        }
    }

    fn leave(&mut self, standing: Standing) {
        match standing {
            Standing::Outside | Standing::Refused => {}
            Standing::Queued(spot) if self.queue.remove(&spot).is_some() => {}
            Standing::Queued(_) | Standing::Inside => self.taken -= 1,
        }
        self.admit();
    }

    /// Gives free places to the head of the queue. Leaving the queue is how they learn of it.
    fn admit(&mut self) {
        while self.taken < self.capacity
            && let Some((_, waker)) = self.queue.pop_first()
        {
            self.taken += 1;
            waker.into_iter().for_each(Waker::wake);
        }
    }
}

impl Pool {
    /// A pool of `capacity` places. A tree that uses a pool of none is refused.
    pub fn new(capacity: usize) -> Self {
        Self(Arc::new(Mutex::new(Places {
            capacity,
            taken: 0,
            queue: BTreeMap::new(),
            next_number: 0,
        })))
    }

    /// How many places are taken.
    pub fn taken(&self) -> usize {
        lock(&self.0).taken
    }

    /// Shards change a pool only at the merge, so that none sees how far another has got.
    fn change(&self, change: impl FnOnce(&mut Places) + Send + 'static) {
        let pool = self.clone();
        defer(move || change(&mut lock(&pool.0)));
    }

    fn has_room(&self) -> bool {
        let places = lock(&self.0);
        places.taken < places.capacity && places.queue.is_empty()
    }
}

/// The node made by [`Decorate::limit`].
pub type Limit<C> = Node<Limiting, (C,)>;

impl<C> Limit<C> {
    /// Fails when no place is free, instead of queueing.
    pub fn fail_when_full(mut self) -> Self {
        self.rule.queues = false;
        self
    }
}

#[derive(Clone)]
pub struct Limiting {
    pool: Pool,
    queues: bool,
}

impl Limiting {
    pub(crate) fn new(pool: &Pool) -> Self {
        let (pool, queues) = (pool.clone(), true);
        Self { pool, queues }
    }
}

fits_any!(Limiting);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Standing {
    #[default]
    Outside,
    Queued(Spot),
    Inside,
    Refused,
}

/// One agent's place or spot in the queue, which is given up on drop.
#[derive(Default, Deserialize)]
pub(crate) struct Claim {
    standing: Standing,
    #[serde(skip)]
    pool: Option<Pool>,
    /// The standing that a shard's merge gives it, until it has been read.
    #[serde(skip)]
    answer: Option<Arc<OnceLock<Standing>>>,
}

impl Claim {
    fn standing(&self) -> Standing {
        self.answer.as_ref().and_then(|answer| answer.get().copied()).unwrap_or(self.standing)
    }

    /// Asks for a place, unless it has already. Only a shard has to wait for the answer.
    fn ask(&mut self, Limiting { pool, queues }: &Limiting) -> Poll<Standing> {
        let queues = *queues;
        if let Some(answer) = &self.answer {
            let Some(&standing) = answer.get() else { return Poll::Pending };
            self.answer = None;
            return Poll::Ready(standing);
        }
        if ShardId::current().is_none() {
            return Poll::Ready(lock(&pool.0).arrive(queues));
        }
        if !queues && !pool.has_room() {
            return Poll::Ready(Standing::Refused);
        }
        let answer = Arc::clone(self.answer.insert(Arc::default()));
        pool.change(move |places| _ = answer.set(places.arrive(queues)));
        Poll::Pending
    }
}

impl Serialize for Claim {
    /// One that has been admitted and has not yet been polled already holds its place.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.standing(), &self.pool) {
            (Standing::Queued(spot), Some(pool)) if !lock(&pool.0).queue.contains_key(&spot) => {
                Standing::Inside
            }
            (standing, _) => standing,
        }
        .serialize(serializer)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.take() {
            let (standing, answer) = (self.standing, self.answer.take());
            // An answer that is still to come is given first, since changes keep their order.
            pool.change(move |places| {
                places.leave(answer.and_then(|answer| answer.get().copied()).unwrap_or(standing));
            });
        }
    }
}

impl Rule for Limiting {
    type State = WithOwned<Claim>;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "limit"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        if lock(&self.pool.0).capacity == 0 {
            binder.refuse(BuildProblem::EmptyPool);
        }
    }

    fn poll(&self, _: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let (turn, is_running) = (node.turn, node.running().is_some());
        let claim = node.block.owned(Claim::default).get_mut();
        if !matches!(claim.standing, Standing::Inside) {
            claim.pool.get_or_insert_with(|| self.pool.clone());
            self.pool.change(Places::admit);
            if let Standing::Outside = claim.standing {
                // A child that is running already, as under a new limit, keeps running.
                if is_running {
                    self.pool.change(|places| places.taken += 1);
                } else if let Poll::Ready(standing) = claim.ask(self) {
                    claim.standing = standing;
                } else {
                    turn.wake_next_frame();
                    return Poll::Pending;
                }
            }
            if let Standing::Refused = claim.standing {
                return Poll::Ready(Err(Halt::Failed));
            }
            if let Standing::Queued(spot) = claim.standing
                && let Some(waker) = lock(&self.pool.0).queue.get_mut(&spot)
            {
                *waker = Some(turn.waker.clone());
                return Poll::Pending;
            }
            claim.standing = Standing::Inside;
        }
        node.poll(0)
    }

    fn probe(&self, mut node: Probe<'_>) -> Poll<Outcome> {
        match (self.pool.has_room(), self.queues) {
            (true, _) => node.child(0),
            // A branch whose tests say no is not worth queueing for. Its effects need a place.
            (false, true) => {
                node.tests = Tests::Conditions;
                node.child(0)
            }
            (false, false) => Poll::Ready(Err(Halt::Failed)),
        }
    }

    fn resumed(&self, node: &mut NodeMut<'_>, _: &[u8]) -> Result<(), CodecError> {
        let claim = node.owned(Claim::default).get_mut();
        let mut places = lock(&self.pool.0);
        match claim.standing {
            Standing::Outside | Standing::Refused => {}
            Standing::Queued((arrival, _)) => {
                claim.standing = Standing::Queued(places.join_queue(Some(arrival)))
            }
            Standing::Inside => places.taken += 1,
        }
        claim.pool = Some(self.pool.clone());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_that_are_restored_with_the_last_possible_arrival_each_get_a_spot() {
        let pool = Pool::new(1);
        let mut places = lock(&pool.0);
        let spots = [(); 2].map(|()| places.join_queue(Some(u64::MAX)));
        spots.into_iter().for_each(|spot| places.leave(Standing::Queued(spot)));
        assert_eq!((places.taken, places.queue.len()), (0, 0));
    }
}

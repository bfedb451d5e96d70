//! Crossings that a store carries.

use std::sync::Arc;

use arborway::migration::store::{Command, MemoryStore};
use arborway::migration::{Checkpoint, Game, Standby, Store};
use tokio::time::sleep;

use super::*;
use crate::migration::{HOUR, claim, write};

const FRAME: Duration = Duration::from_millis(50);

type ZoneGame = Game<Npc, Log>;

pub(super) async fn host(store: &Arc<MemoryStore>, name: &str, npcs: usize) -> ZoneGame {
    let tree = idler();
    let open = async |last: Option<Checkpoint>| match last {
        Some(last) => last.restore([&tree]),
        None => {
            let mut stage = Stage::new();
            (0..npcs).for_each(|_| _ = stage.spawn(&tree, npc(name)));
            Ok((stage, Log::new()))
        }
    };
    let (host, (stage, log)) =
        Standby::new(store.clone(), zone(name)).take_over(open).await.unwrap();
    host.play(stage, log).checkpoint_every(4).on_arrival([&tree], |_, log, arrival| {
        log.push(arrival.zone().as_str().to_owned());
    })
}

fn send_all(game: &mut ZoneGame, to: &str) {
    let send = |stage: &mut Npcs, log: &mut Log| {
        let all: Vec<_> = stage.agents().map(|(id, _)| id).collect();
        stage.send_to_zone(all, &zone(to), log)
    };
    game.frame(send).unwrap().unwrap();
}

pub(super) async fn play(games: &mut [ZoneGame], frames: u32) {
    for _ in 0..frames {
        games.iter_mut().for_each(|game| game.frame(|stage, log| stage.tick(log, FRAME)).unwrap());
        sleep(FRAME).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_arrives_once_whichever_host_dies_on_whichever_frame() {
    for (frame, dying) in (0..14).flat_map(|frame| [(frame, 0..1), (frame, 1..2), (frame, 0..2)]) {
        let store = Arc::new(MemoryStore::new());
        let mut games = vec![host(&store, "west", 1).await, host(&store, "east", 0).await];
        play(&mut games, 2).await;
        send_all(&mut games[0], "east");
        play(&mut games, frame).await;
        games.drain(dying.clone());
        for place in dying {
            games.insert(place, host(&store, ["west", "east"][place], 9).await);
        }
        // If the departure was lost with its frame, the game comes to send it again.
        send_all(&mut games[0], "east");
        play(&mut games, 60).await;
        let [west, east] = [0, 1].map(|place| games[place].stage().figures());
        assert_eq!((west.agents, west.in_transit, east.agents), (0, 0, 1), "frame {frame}");
        assert_eq!(games[1].world(), &["west"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_waits_for_a_zone_that_has_no_host_whatever_its_name() {
    let (store, far) = (Arc::new(MemoryStore::new()), "é".repeat(40));
    let mut games = vec![host(&store, "west", 1).await];
    send_all(&mut games[0], &far);
    play(&mut games, 600).await;
    assert_eq!(games[0].stage().figures().in_transit, 1);
    games.push(host(&store, &far, 0).await);
    play(&mut games, 10).await;
    assert_eq!((games[0].stage().figures().in_transit, games[1].stage().len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_zone_that_is_made_anew_does_not_take_its_forerunners_guests_again() {
    let store = Arc::new(MemoryStore::new());
    let mut games = vec![host(&store, "town", 1).await, host(&store, "dungeon", 0).await];
    for (from, to) in [(0, "dungeon"), (1, "town")] {
        send_all(&mut games[from], to);
        play(&mut games, 24).await;
    }
    games.pop().unwrap().release().await.unwrap();
    let standby = Standby::new(store.clone(), zone("dungeon"));
    let (host, ()) = standby.take_over(async |_| Ok::<_, String>(())).await.unwrap();
    games.push(host.play(Stage::new(), Log::new()).on_arrival([&idler()], WELCOME));
    play(&mut games, 24).await;
    assert_eq!([games[0].stage().len(), games[1].stage().len()], [1, 0]);
}

#[tokio::test(start_paused = true)]
async fn many_zones_send_to_one_at_once_and_its_inbox_is_emptied() {
    let store = Arc::new(MemoryStore::new());
    let mut games = vec![host(&store, "hub", 0).await];
    for number in 0..40 {
        games.push(host(&store, &number.to_string(), 3).await);
    }
    games[1..].iter_mut().for_each(|game| send_all(game, "hub"));
    play(&mut games, 60).await;
    assert_eq!(games[0].stage().len(), 120);
    let inbox = store.load(&zone("arborway-inbox-hub")).await.unwrap().unwrap();
    assert!(inbox.payload().len() < 1000, "{inbox:?}");
}

#[tokio::test(start_paused = true)]
async fn an_inbox_works_after_it_has_been_damaged_or_its_lease_has_lapsed() {
    let store = Arc::new(MemoryStore::new());
    let mut games = vec![host(&store, "west", 1).await, host(&store, "east", 0).await];
    for command in [claim(0, HOUR), write(0, 1, 1, b"damage")] {
        store.apply(&zone("arborway-inbox-east"), &command).await.unwrap();
    }
    for (from, to) in [(0, "east"), (1, "west"), (0, "east")] {
        send_all(&mut games[from], to);
        play(&mut games, 16).await;
        assert_eq!(games[1 - from].stage().len(), 1);
        for inbox in ["arborway-inbox-west", "arborway-inbox-east"] {
            store.apply(&zone(inbox), &Command::Leave { owner: 0.into() }).await.unwrap();
        }
    }
}

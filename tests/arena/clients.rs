//! Good and bad WebSocket clients.

use futures::SinkExt;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use crate::support::{Arena, Client, PATIENCE, eventually};

fn npcs(view: &Value) -> impl Iterator<Item = &Value> {
    view["npcs"].as_array().unwrap().iter()
}

fn someone_is(view: &Value, doing: &str) -> bool {
    npcs(view).any(|npc| npc["doing"] == doing)
}

#[tokio::test]
async fn raiders_patrol_notice_call_for_help_chase_hit_and_flee() {
    let arena = Arena::start(&["--npcs", "41"]).await;
    let mut player = Client::join(&arena, 1).await;
    player
        .sees("a patrol", |view| someone_is(view, "walk") && someone_is(view, "keep watch"))
        .await;

    let mut unseen = vec!["notice", "run to help", "chase", "wind up"];
    let (mut was_alarmed, mut was_hit) = (false, false);
    let mut stalk = async |player: &mut Client, strike| {
        let view = player.sees("a frame", |_| true).await;
        let you = &view["players"][0];
        let x = you["at"][0].as_i64().unwrap();
        player.steer((x < 300).into(), 0, strike).await;
        unseen.retain(|doing| !someone_is(&view, doing));
        was_alarmed |=
            view["camps"].as_array().unwrap().iter().any(|camp| camp["is_alarmed"] == true);
        was_hit |= you["health"] != 1.0;
        (unseen.is_empty() && was_alarmed && was_hit).then_some(view)
    };
    eventually("an attack", async || stalk(&mut player, false).await).await;
    let has_fled = |view: &Value| someone_is(view, "flee");
    let view =
        eventually("a flight", async || stalk(&mut player, true).await.filter(has_fled)).await;
    assert!(view["you"]["coins"].as_u64() >= Some(6 + 3), "three hits earn three coins");
}

#[tokio::test]
async fn a_sale_that_moves_to_another_host_charges_once() {
    let arena = Arena::start(&["--npcs", "1"]).await;
    let mut player = Client::join(&arena, 1).await;
    let steer_to_the_stall = async || {
        let view = player.sees("a frame", |_| true).await;
        let towards =
            |axis: usize| -view["players"][0]["at"][axis].as_i64().unwrap().signum() as i8;
        player.steer(towards(0), towards(1), false).await;
        someone_is(&view, "order a potion").then_some(view)
    };
    let ordered = eventually("an order", steer_to_the_stall).await;
    player.steer(0, 0, false).await;
    player.send(json!("move")).await;

    let epoch = ordered["status"]["epoch"].as_u64();
    let moved = player.sees("the move", |view| view["status"]["epoch"].as_u64() > epoch).await;
    assert!(someone_is(&moved, "order a potion"), "{moved}");
    let sold = player.sees("the potion", |view| view["you"]["potions"] == 1).await;
    assert_eq!(sold["you"]["coins"], 3);
}

#[tokio::test]
async fn the_merchant_follows_its_file_from_host_to_host() {
    let original = include_str!("../../examples/arena/trees/merchant.xml");
    let file = tempfile::NamedTempFile::new().unwrap();
    let save =
        |doing| std::fs::write(&file, original.replace("wait for a customer", doing)).unwrap();
    save("sweep");
    let arena = Arena::start(&["--npcs", "1", "--merchant", file.path().to_str().unwrap()]).await;
    let mut player = Client::join(&arena, 1).await;
    player.sees("the first tree", |view| someone_is(view, "sweep")).await;

    save("whistle");
    player.sees("the edit", |view| someone_is(view, "whistle")).await;
    player.send(json!("move")).await;
    let moved = player.sees("the move", |view| view["status"]["epoch"] == 2).await;
    assert!(someone_is(&moved, "whistle"), "{moved}");

    save("broken\"");
    let later = arena.status().await.frame + 60;
    let view = player.sees("a second", |view| view["status"]["frame"].as_u64() > Some(later)).await;
    assert!(someone_is(&view, "whistle"), "{view}");
    arena.signal(rustix::process::Signal::INT);
    assert!(arena.finish().await.iter().any(|line| line.contains("the merchant keeps its tree")));
}

#[tokio::test]
async fn a_second_socket_with_a_players_token_does_not_deaden_the_first() {
    let arena = Arena::start(&["--npcs", "1"]).await;
    let (mut first, _second) = (Client::join(&arena, 1).await, Client::join(&arena, 1).await);
    first.steer(1, 0, false).await;
    let view = first.sees("a step", |view| view["players"][0]["at"][0].as_i64() > Some(0)).await;
    // The idle socket is dropped after 20 s, and then the first would be obeyed anyway.
    assert!(view["status"]["frame"].as_u64() < Some(900), "{view}");
}

#[tokio::test]
async fn a_view_of_ten_thousand_npcs_is_small() {
    let arena = Arena::start(&["--npcs", "10000"]).await;
    let view = Client::join(&arena, 1).await.sees("a frame", |_| true).await;
    assert_eq!(view["status"]["npcs"], 10_000);
    assert!((1..=120).contains(&npcs(&view).count()));
    assert!(view.to_string().len() < 20_000);
}

#[tokio::test]
async fn bad_clients_are_dropped_and_a_good_one_plays_on() {
    let arena = Arena::start(&[]).await;
    let mut good = Client::join(&arena, 1).await;
    let first = good.sees("a frame", |_| true).await;

    let misbehave = async {
        let padded = format!("\"move\"{}", " ".repeat(300));
        let too_fast = r#"{"input":{"x":1e99,"y":0,"strike":false}}"#;
        let texts = ["", "{", "\"fly\"", too_fast, &padded].map(Message::text);
        for message in texts.into_iter().chain([Message::binary(vec![0; 8])]) {
            let mut bad = Client::join(&arena, 2).await;
            bad.0.send(message.clone()).await.unwrap();
            assert!(bad.gets_dropped().await, "{message:?}");
        }

        let mut flooder = Client::join(&arena, 3).await;
        let input = Message::text(r#"{"input":{"x":0,"y":0,"strike":false}}"#);
        let flood = async { while flooder.0.send(input.clone()).await.is_ok() {} };
        timeout(PATIENCE, flood).await.expect("the flood was never cut off");

        let _never_reads = Client::join(&arena, 4).await;
        arena.hosts("the idler to join", |status| status.players >= 2).await;
        for request in [&b"\xff\x00 no request\r\n\r\n"[..], b"GET /status HTTP/1.1\r\nHost"] {
            let mut stream = TcpStream::connect(arena.address).await.unwrap();
            stream.write_all(request).await.unwrap();
            let closed = timeout(PATIENCE, stream.read_to_end(&mut Vec::new())).await;
            assert!(closed.is_ok(), "{request:?} kept its connection");
        }
        arena.hosts("all but one player to be gone", |status| status.players == 1).await
    };
    let status = tokio::select! {
        status = misbehave => status,
        _ = async { loop { good.sees("a frame", |_| true).await; } } => unreachable!(),
    };
    let last = good
        .sees("a later frame", |view| view["status"]["frame"].as_u64() > Some(status.frame))
        .await;
    assert_eq!(last["you"], first["you"]);
}

#[tokio::test]
async fn strangers_and_the_sixty_fifth_player_are_turned_away() {
    let arena = Arena::start(&["--npcs", "1"]).await;
    assert_eq!(Client::knock(&arena, "me", None).await.err(), Some(400));
    for origin in ["https://example.com", "http://localhost.example.com", "null"] {
        assert_eq!(Client::knock(&arena, "1", Some(origin)).await.err(), Some(403), "{origin}");
    }

    let mut players = Vec::new();
    for token in 0..64 {
        players.push(Client::join(&arena, token).await);
    }
    assert_eq!(Client::knock(&arena, "64", None).await.err(), Some(503));
    players.pop();
    let knock = async || Client::knock(&arena, "64", Some("http://localhost:8080")).await.ok();
    let view = eventually("a free seat", knock).await.sees("a frame", |_| true).await;
    assert!(view["status"]["players"].as_u64() <= Some(64));
}

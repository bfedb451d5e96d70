use std::time::Duration;

use arborway::inspector::Inspector;
use arborway::prelude::*;
use axum::Router;
use axum::body::Body;
use axum::http::{Request, StatusCode};
use futures::future::join_all;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tower::ServiceExt;

use super::{Game, answer, post, post_to};

#[tokio::test(start_paused = true)]
async fn another_origin_can_neither_read_nor_control() {
    let mut game = Game::with_controls(1);
    let body = json!({ "id": "0v0", "do": "force_stop" });
    for route in ["/crowd", "/agent", "/control"] {
        let origins = ["http://evil.test", "http://localhost:8", "http://localhost", "null", ""];
        let foreign = origins.map(|origin| post(route).header("origin", origin));
        let rebound = ["evil.test:7", "localhost.evil.test:7", "127.0.0.1.evil.test", ""]
            .map(|host| post_to(host, route).header("origin", format!("http://{host}")));
        let unstated = [post(route).header("sec-fetch-site", "same-site"), Request::post(route)];
        for request in foreign.into_iter().chain(rebound).chain(unstated) {
            let asked = format!("{request:?}");
            assert_eq!(game.send(request, body.clone()).await.0, StatusCode::FORBIDDEN, "{asked}");
        }
        // What a form can send without the server's leave.
        let form = Request::post(route).header("host", "localhost");
        let form = form.header("content-type", "text/plain");
        assert_eq!(game.send(form, body.clone()).await.0, StatusCode::UNSUPPORTED_MEDIA_TYPE);
    }
    game.tick(1);
    assert_eq!(game.stage.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn its_own_page_is_answered_under_any_known_name() {
    let mut game = Game::new(1, Inspector::new().allow_host("zone.test"));
    for host in ["localhost", "127.0.0.1:7", "[::1]:7", "Zone.test:443"] {
        let request = post_to(host, "/crowd").header("origin", format!("https://{host}"));
        assert_eq!(game.send(request, json!({})).await.0, StatusCode::OK, "{host}");
    }
}

#[tokio::test(start_paused = true)]
async fn controls_are_off_by_default() {
    let mut game = Game::new(1, Inspector::new());
    let refusal = game.send(post("/control"), json!({ "id": "0v0", "do": "pause" })).await;
    assert_eq!(refusal.0, StatusCode::FORBIDDEN);
    let view = game.agent("0").await;
    assert_eq!((&view["has_controls"], &view["is_paused"]), (&json!(false), &json!(false)));
}

#[tokio::test(start_paused = true)]
async fn requests_to_a_stalled_stage_are_bounded_and_never_strike_late() {
    let mut game = Game::with_controls(1);
    let stop = json!({ "id": "0v0", "do": "force_stop" });
    // More in all than the stage's own queue holds.
    for _ in 0..130 {
        let flood = (0..40).map(|_| answer(game.router.clone(), post("/control"), stop.clone()));
        let answers = join_all(flood).await;
        let count = |text| answers.iter().filter(|(_, reason)| reason.contains(text)).count();
        assert_eq!((count("not ticking"), count("too many")), (32, 8));
    }
    let handle = game.stage.handle();
    let mut own_call = Box::pin(handle.with(|stage, _| stage.len()));
    assert!(futures::poll!(&mut own_call).is_pending());
    game.tick(1);
    assert_eq!(futures::poll!(own_call), Ok(1).into());
    assert_eq!(game.stage.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn bad_requests_are_refused_with_a_reason() {
    let mut game = Game::with_controls(1);
    game.alarm(0, false);
    let set =
        |key: &str, json: &str| json!({ "id": "0", "do": "set_key", "key": key, "json": json });
    for (body, status, reason) in [
        (json!({ "id": "x", "do": "pause" }), 400, "`x` is not an agent's id"),
        (json!({ "id": "0v1", "do": "pause" }), 404, "0v1 is not on the stage"),
        (json!({ "id": "0", "do": "break", "node": 99, "on": true }), 404, "no node 99"),
        (set("alarm", "tru"), 400, "not JSON"),
        (set("alarm", "7"), 400, "key `alarm`"),
        (set("", "7"), 400, "printable"),
        (set("big", &"7".repeat(70_000)), 413, "limit"),
    ] {
        let (got, text) = game.send(post("/control"), body).await;
        assert!(got == status && text.contains(reason), "{got}: {text}");
    }
    assert_eq!(game.agent("0").await["boards"][0]["keys"], json!([["alarm", "false"]]));
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_showing_data_does_not_reach_the_tick() {
    let mut game = Game::new(1, Inspector::showing(|_| panic!("boom")));
    let (status, _) = game.send(post("/agent"), json!({ "id": "0" })).await;
    assert_eq!((status, game.stage.len()), (StatusCode::INTERNAL_SERVER_ERROR, 1));
}

#[tokio::test(start_paused = true)]
async fn a_closed_page_leaves_no_breakpoint_behind() {
    let mut game = Game::with_controls(1);
    game.ask("/control", json!({ "id": "0", "do": "break", "node": super::FIGHT, "on": true }))
        .await;
    tokio::time::sleep(Duration::from_secs(120)).await;
    game.alarm(0, true);
    game.tick(2);
    assert!(!game.stage.is_paused(0.into()));
    assert_eq!(game.stage.running(0.into()).pop().unwrap().name(), "fight");
}

#[tokio::test]
async fn the_page_can_be_mounted_and_allows_only_its_own_script() {
    let app = Router::new().nest_service("/inspector", Inspector::<()>::new().router());
    let mut policies = Vec::new();
    for path in ["/inspector", "/inspector/"] {
        let request = Request::get(path).header("host", "localhost").body(Body::empty());
        let response = app.clone().oneshot(request.unwrap()).await.unwrap();
        assert_eq!(response.status(), StatusCode::OK);
        let policy = response.headers()["content-security-policy"].to_str().unwrap().to_owned();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        policies.push(policy);
    }
    assert_ne!(policies[0], policies[1]);
}

#[tokio::test]
async fn it_serves_on_loopback_in_one_line() {
    let address = Inspector::new().attach(&mut Stage::<()>::new()).serve(0).await.unwrap();
    let (mut stream, mut page) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(b"GET / HTTP/1.0\r\nhost: localhost\r\n\r\n").await.unwrap();
    stream.read_to_string(&mut page).await.unwrap();
    assert!(address.ip().is_loopback() && page.contains("<title>arborway inspector"), "{page}");
}

//! The controls when they are off, over a socket, and after a restore.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_read_only_inspector_refuses_every_control_and_shows_every_view() {
    let mut game = Game::new(1, Inspector::new());
    game.alarm(0, false);
    let actions = [
        "pause",
        "resume",
        "step",
        "next_leaf",
        "break",
        "request_stop",
        "force_stop",
        "set_key",
        "delete_key",
    ];
    for action in actions {
        let body = json!({
            "id": "0", "do": action, "node": FIGHT, "on": true, "key": "alarm", "json": "true",
        });
        assert_eq!(game.send(post("/control"), body).await.0, StatusCode::FORBIDDEN, "{action}");
    }
    game.tick(1);
    let view = game.agent("0").await;
    assert_eq!((&view["is_paused"], &view["running"][1]["node"]), (&json!(false), &json!(DOZE)));
    assert_eq!(view["boards"][0]["keys"], json!([["alarm", "false"]]));
    assert_eq!(game.ask("/crowd", json!({})).await["status"]["agents"], 1);
}

#[tokio::test]
async fn a_control_reaches_the_stage_through_a_served_socket() {
    let mut game = Game::with_controls(1);
    let address = game.inspector.serve(0).await.unwrap();
    let body = json!({ "id": "0", "do": "pause" }).to_string();
    let request = format!(
        "POST /control HTTP/1.0\r\nhost: {address}\r\norigin: http://{address}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let exchange = async {
        let (mut stream, mut reply) = (TcpStream::connect(address).await.unwrap(), String::new());
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    };
    let reply = flushing(exchange, || game.stage.flush(&mut ())).await;
    assert!(reply.starts_with("HTTP/1.0 200") && game.stage.is_paused(0.into()), "{reply}");
}

#[tokio::test(start_paused = true)]
async fn the_controls_work_after_a_restore_onto_a_tree_that_was_built_again() {
    let mut game = Game::with_controls(1);
    game.alarm(0, false);
    game.control("pause").await;
    game.tick(1);
    let before = game.agent("0").await;
    game.restore_onto(sentry());
    game.tick(5);
    let after = game.agent("0").await;
    assert_eq!((&after["tree"], &after["is_paused"]), (&before["tree"], &json!(true)));
    assert_eq!(after["running"], before["running"]);

    game.control("step").await;
    game.tick(5);
    assert_ne!(game.agent("0").await["running"], before["running"]);

    let set =
        json!({ "id": "0", "do": "set_key", "key": "alarm", "json": "true", "intent": "change" });
    game.ask("/control", set).await;
    game.control("next_leaf").await;
    game.tick(3);
    assert_eq!((&*game.leaf(), game.stage.is_paused(0.into())), ("fight", true));

    game.control("request_stop").await;
    let endings: Vec<_> = game.stage.drain_exits().map(|(_, exit)| exit.ending).collect();
    assert_eq!(endings, [arborway::Ending::Stopped]);
}

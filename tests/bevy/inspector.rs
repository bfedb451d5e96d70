//! The inspector as an option of the plugin.

use std::net::TcpListener;
use std::pin::pin;
use std::task::Poll;

use arborway::bevy::{Target, TreePlugin};
use arborway::inspector::Inspector;
use arborway::prelude::*;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::game::*;
use crate::time::timed;

/// Updates the app until there is an answer. A refusal is its text.
pub(crate) async fn ask(game: &mut Game, router: &Router, route: &str, body: Value) -> Value {
    let request =
        Request::post(route).header("host", "localhost").header("content-type", "application/json");
    let mut answer =
        pin!(router.clone().oneshot(request.body(Body::from(body.to_string())).unwrap()));
    for _ in 0..3 {
        if let Poll::Ready(response) = futures::poll!(&mut answer) {
            let bytes = to_bytes(response.unwrap().into_body(), usize::MAX).await.unwrap();
            return serde_json::from_slice(&bytes)
                .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        }
        game.frames(1);
    }
    panic!("the inspector did not answer")
}

fn paused(plugin: TreePlugin) -> Game {
    let mut game = timed(plugin);
    game.frames(1).world().resource_mut::<Time<Virtual>>().pause();
    game
}

#[tokio::test]
async fn it_shows_and_finds_an_npc_by_entity_and_name_while_the_game_is_paused() {
    let inspector = Inspector::new().controls(true);
    let router = inspector.router();
    let mut game = paused(TreePlugin::new(FixedUpdate).inspector(inspector, 0).unwrap());
    let ash = game.spawn((Name::new("Ash"), brain::<World>(idle())));
    let cart = game.spawn(Name::new("Cart"));
    let driver = game.spawn(brain::<World>(idle()).targeting(Target::Entity(cart)));
    let (frames, agent) = (game.stage::<World>().frames(), game.agent::<World>(ash).to_string());

    let (of_ash, of_cart) = (format!("Ash ({ash})"), format!("{driver} for Cart ({cart})"));
    let texts = [
        "ash".into(),
        ash.to_string(),
        ash.index_u32().to_string(),
        "Cart".into(),
        driver.to_string(),
    ];
    for (text, label) in texts.into_iter().zip([&of_ash, &of_ash, &of_ash, &of_cart, &of_cart]) {
        let view = ask(&mut game, &router, "/agent", json!({ "id": text, "is_typed": true })).await;
        assert_eq!(view["label"], *label, "{text}");
    }
    let miss = ask(&mut game, &router, "/agent", json!({ "id": "Birch", "is_typed": true })).await;
    assert_eq!(miss, "no brain has, or acts for, an entity of the id or name `Birch`");

    game.world().get_mut::<Name>(ash).unwrap().set("Ember");
    let crowd = ask(&mut game, &router, "/crowd", json!({ "listed": [agent] })).await;
    assert_eq!(crowd["labels"], json!({ &agent: format!("Ember ({ash})") }));
    ask(&mut game, &router, "/control", json!({ "id": agent, "do": "pause" })).await;
    assert_eq!(ask(&mut game, &router, "/agent", json!({ "id": agent })).await["is_paused"], true);
    assert_eq!(game.stage::<World>().frames(), frames);
}

#[tokio::test]
async fn one_that_is_attached_by_hand_answers_in_a_pause_too() {
    let mut game = paused(TreePlugin::new(FixedUpdate));
    let router = Inspector::new().attach(game.stage::<World>()).router();
    assert_eq!(ask(&mut game, &router, "/crowd", json!({})).await["status"]["agents"], 1);
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let refusal = World::plugin().inspector(Inspector::new(), taken.local_addr().unwrap().port());
    assert_eq!(refusal.unwrap_err().kind(), std::io::ErrorKind::AddrInUse);
}

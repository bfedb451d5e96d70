//! Showing agents by their labels, and finding them.

use super::*;

const NAMES: [&str; 6] = ["Old Wolf", "WOLF", "wolf", "Guard 4", "Ärger", "0"];

fn labelled() -> Game {
    let mut game = Game::with_controls(6);
    game.stage.set_labels(|data| NAMES[(u64::MAX - data) as usize].to_owned());
    game
}

fn typed(text: &str) -> Value {
    json!({ "id": text, "is_typed": true })
}

#[tokio::test(start_paused = true)]
async fn a_whole_label_comes_before_an_id_and_an_id_before_part_of_a_label() {
    let mut game = labelled();
    for (text, place) in [
        ("wolf", 2),
        ("Wolf", 1),
        ("OLF", 0),
        ("ärg", 4),
        ("4", 4),
        ("d 4", 3),
        ("0", 5),
        ("0v0", 0),
    ] {
        let view = game.ask("/agent", typed(text)).await;
        let wanted = json!([format!("{place}v0"), NAMES[place]]);
        assert_eq!(json!([view["id"], view["label"]]), wanted, "{text}");
    }
    let miss = game.send(post("/agent"), typed("bear")).await;
    assert_eq!(miss, (StatusCode::NOT_FOUND, "no agent has the id or label `bear`".into()));
}

#[tokio::test(start_paused = true)]
async fn the_crowd_shows_labels_of_the_present_data() {
    let mut game = labelled();
    *game.stage.agent_mut(0.into()).unwrap() -= 3;
    let crowd = game.ask("/crowd", json!({ "listed": ["0v0", "1v0", "9v0"] })).await;
    assert_eq!(crowd["labels"], json!({ "0v0": "Guard 4", "1v0": "WOLF" }));
}

#[tokio::test(start_paused = true)]
async fn a_malformed_id_needs_no_tick_to_be_refused_unless_it_may_be_a_label() {
    let game = labelled();
    let ask = async |body| answer(game.router.clone(), post("/agent"), body).await.0;
    assert_eq!(ask(json!({ "id": "wolf" })).await, StatusCode::BAD_REQUEST);
    assert_eq!(ask(typed("wolf")).await, StatusCode::SERVICE_UNAVAILABLE);
}

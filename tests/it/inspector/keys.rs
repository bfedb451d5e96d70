//! Setting, adding and deleting keys as the page does.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Mood {
    Calm,
    Hunting(u32),
}

const AMMO: Key<u8> = Key::new("ammo");
const SPEED: Key<f32> = Key::new("speed");
const POST: Key<Option<(f32, f32)>> = Key::new("post");
const MOOD: Key<Mood> = Key::new("mood");
const ROUTE: Key<Vec<u32>> = Key::new("route");

impl Game {
    fn with_keys() -> Self {
        let game = Self::with_controls(1);
        game.alarm(0, false);
        game.board().set(&AMMO, 3);
        game.board().set(&SPEED, 2.0);
        game.board().set(&POST, None);
        game.board().set(&MOOD, Mood::Calm);
        game.board().set(&ROUTE, vec![1, 2]);
        game
    }

    async fn write(&mut self, intent: &str, key: &str, json: &str) -> (u16, String) {
        let body =
            json!({ "id": "0", "do": "set_key", "key": key, "json": json, "intent": intent });
        let (status, text) = self.send(post("/control"), body).await;
        (status.as_u16(), text)
    }

    async fn refuses(&mut self, key: &str, json: &str, status: u16, reason: &str) {
        let before = self.board().get_json(key);
        assert_eq!(
            self.write("change", key, json).await,
            (status, format!("key `{key}` {reason}"))
        );
        assert_eq!(self.board().get_json(key), before);
    }

    async fn takes(&mut self, intent: &str, key: &str, json: &str) {
        assert_eq!(self.write(intent, key, json).await, (200, "null".into()), "{key} = {json}");
    }
}

async fn the_types_decide(mut game: Game) {
    for (key, json, reason) in [
        ("alarm", r#""hello""#, "holds true or false, not text"),
        ("alarm", "null", "holds true or false, not null"),
        ("ammo", "-1", "cannot hold -1: it needs a whole number from 0 to 255"),
        ("ammo", "1.5", "cannot hold 1.5: it needs a whole number from 0 to 255"),
        ("post", r#""hello""#, r#"cannot hold "hello": it needs a list of 2"#),
        ("mood", r#""Sad""#, r#"cannot hold "Sad": it needs `Calm` or `Hunting`"#),
    ] {
        game.refuses(key, json, 400, reason).await;
        assert_eq!(game.write("insist", key, json).await.0, 400);
    }
    game.takes("change", "post", "[4, 3]").await;
    game.takes("change", "mood", r#"{"Hunting": 7}"#).await;
    assert_eq!(game.board().get(&POST), Some(Some((4.0, 3.0))));
    assert_eq!(game.board().get(&MOOD), Some(Mood::Hunting(7)));
    game.takes("change", "post", "null").await;
}

#[tokio::test(start_paused = true)]
async fn a_value_of_another_type_is_refused_in_plain_words() {
    the_types_decide(Game::with_keys()).await;
}

#[tokio::test(start_paused = true)]
async fn a_restored_key_has_the_type_that_the_game_has_read_it_as() {
    let mut game = Game::with_keys();
    game.restore_onto(sentry());
    let board = game.board();
    let read = (board.get(&ALARM), board.get(&AMMO), board.get(&POST), board.get(&MOOD));
    assert_eq!(read, (Some(false), Some(3), Some(None), Some(Mood::Calm)));
    the_types_decide(game).await;
}

#[tokio::test(start_paused = true)]
async fn a_restored_key_that_nobody_has_read_goes_by_the_shape_of_its_value() {
    let mut game = Game::with_keys();
    game.restore_onto(sentry());
    for (key, json, reason) in [
        ("alarm", r#""hello""#, "holds true or false, not text"),
        ("speed", "[1]", "holds a number, not a list"),
        ("mood", "7", "holds text, not a number"),
        ("route", r#"[-1, 2, "x"]"#, "has an item that holds a number, not text"),
    ] {
        game.refuses(key, json, 400, reason).await;
        assert_eq!(game.write("insist", key, json).await.0, 400);
    }
    for (key, json, reason) in [
        ("ammo", "1.5", "holds a whole number, and might not take a fraction"),
        ("ammo", "-1", "holds a whole number, and might not take a negative one"),
        ("ammo", "null", "holds a number, and might not take null"),
        ("post", "[4, 3]", "holds null, and might not take a list"),
        ("mood", r#"{"Hunting": 7}"#, "holds text, and might not take an object"),
        ("route", "[1, 2, 3]", "holds a list of 2, and might not take one of 3"),
    ] {
        game.refuses(key, json, 409, reason).await;
    }
    game.takes("insist", "route", "[1, 2, 3]").await;
    game.takes("change", "speed", "3").await;
    game.takes("change", "speed", "-0.5").await;
    assert_eq!(game.board().get(&ROUTE), Some(vec![1, 2, 3]));
    assert_eq!(game.board().get(&SPEED), Some(-0.5));
}

#[tokio::test(start_paused = true)]
async fn a_number_of_a_script_stays_a_number() {
    let mut game = Game::with_controls(0);
    let count = "<Repeat num_cycles='-1'><Sequence>\
                 <Script code='coins += 1'/><Sleep msec='10'/></Sequence></Repeat>";
    game.stage
        .spawn(&file_tree(&format!("<Sequence><Script code='coins := 0'/>{count}</Sequence>")), 0);
    game.tick(2);
    game.refuses("coins", r#""lots""#, 400, "holds a number, not text").await;
    game.takes("change", "coins", "100").await;
    game.tick(5);
    assert!(game.board().get_json("coins").unwrap().as_f64().unwrap() > 100.0);
}

#[tokio::test(start_paused = true)]
async fn a_key_is_made_only_on_purpose_and_can_be_deleted() {
    let mut game = Game::with_controls(1);
    for intent in ["change", "insist"] {
        assert_eq!(
            game.write(intent, "alarm", "true").await,
            (404, "there is no key `alarm`".into())
        );
    }
    game.takes("add", "alarm", "true").await;
    assert_eq!(game.write("add", "alarm", "7").await, (400, "key `alarm` is there already".into()));
    game.tick(1);
    assert_eq!(game.leaf(), "fight");

    let delete = json!({ "id": "0", "do": "delete_key", "key": "alarm" });
    game.ask("/control", delete.clone()).await;
    game.tick(1);
    assert_eq!((game.board().keys().len(), &*game.leaf()), (0, "doze"));
    assert_eq!(game.send(post("/control"), delete).await.0, StatusCode::NOT_FOUND);
}

#[tokio::test(start_paused = true)]
async fn a_request_with_no_intent_takes_what_set_json_takes() {
    let mut game = Game::with_keys();
    game.restore_onto(sentry());
    game.ask("/control", json!({ "id": "0", "do": "set_key", "key": "ammo", "json": "[]" })).await;
    assert_eq!(game.board().get_json("ammo"), Some(json!([])));
}

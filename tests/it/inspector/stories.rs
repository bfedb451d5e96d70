//! The timeline: an agent's story, and the tree and keys at any moment of it.

use arborway::history::Recorder;

use super::*;

impl Game {
    fn recorded(tree: &Tree<u64>, bytes: usize) -> Self {
        let mut game = Self::with_controls(0);
        game.stage.set_recorder(Recorder::new(bytes));
        game.stage.spawn(tree, 0);
        game.tick(1);
        game
    }

    /// Opens the first agent as the page does.
    pub(super) async fn open(&mut self) -> Value {
        self.ask("/agent", json!({ "id": "0v0", "reads_story": true })).await
    }

    pub(super) async fn story(&mut self, mut query: Value) -> Value {
        query["id"] = json!("0v0");
        self.ask("/story", query).await
    }
}

pub(super) fn lines(story: &Value) -> Vec<&Value> {
    story["lines"].as_array().unwrap().iter().map(|id| &story["parts"][id.to_string()]).collect()
}

pub(super) fn line<'a>(story: &'a Value, text: &str) -> &'a Value {
    let found = lines(story).into_iter().find(|it| it["text"].as_str().unwrap().contains(text));
    found.unwrap_or_else(|| panic!("no `{text}` in {:#?}", lines(story)))
}

pub(super) fn moment(story: &Value) -> &Value {
    &story["parts"][story["moment"].to_string()]
}

fn node(story: &Value, index: usize) -> &Value {
    &moment(story)["trees"][0][1][index.to_string()]
}

#[tokio::test(start_paused = true)]
async fn an_agent_opens_with_its_past_and_any_line_gives_the_tree_and_keys_as_they_were() {
    let mut game = Game::recorded(&sentry(), 1 << 20);
    for is_on in [true, false] {
        game.alarm(0, is_on);
        game.tick(100);
    }
    let view = game.open().await;
    assert_eq!((&view["has_recorder"], &view["now"]), (&json!(true), &json!(2.02)));
    let now = game.story(json!({})).await;
    assert_eq!(moment(&now)["trees"][0][0], view["tree"]);
    assert_eq!([&node(&now, DOZE)["state"], &node(&now, TEST)["state"]], ["running", "failed"]);

    let stop = line(&now, "doze was pre-empted: `alarm == true` turned true");
    assert_eq!((&stop["style"], &stop["millis"]), (&json!("asker"), &json!(30)));
    let then = game.story(json!({ "at": { "mark": stop["mark"] } })).await;
    let states = [0, DOZE, TEST].map(|index| &node(&then, index)["state"]);
    assert_eq!(states, ["running", "stopping", "succeeded"]);
    assert_eq!([&moment(&then)["asker"], &moment(&then)["turned"][0]], [GUARD, TEST]);
    assert_eq!(moment(&then)["boards"][0]["keys"], json!([["alarm", "true"]]));
    assert_eq!(moment(&now)["boards"][0]["keys"], json!([["alarm", "false"]]));

    let by_slider = game.story(json!({ "at": { "place": then["place"] } })).await;
    assert_eq!(by_slider["moment"], then["moment"]);
    assert!(game.story(json!({ "all": true })).await["count"].as_u64() > now["count"].as_u64());
}

#[tokio::test(start_paused = true)]
async fn laps_are_one_line_and_only_what_has_changed_is_sent_again() {
    let tree = Tree::new("spinner", forever(wait(FRAME).named("spin")));
    let mut game = Game::recorded(&tree, 1 << 20);
    game.tick(5000);
    game.open().await;
    let first = game.story(json!({})).await;
    assert!(lines(&first).len() < 10, "{:#?}", lines(&first));
    assert_eq!(line(&first, "more times")["style"], "laps");

    let have: Vec<u64> =
        first["parts"].as_object().unwrap().keys().map(|it| it.parse().unwrap()).collect();
    assert_eq!(game.story(json!({ "have": have })).await["parts"], json!({}));
    game.tick(1);
    let next = game.story(json!({ "have": have })).await;
    assert_eq!(next["parts"].as_object().unwrap().len(), 2, "the count, and the moment");
    assert_eq!(lines(&next).last().unwrap()["mark"], line(&first, "more times")["mark"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_story_is_sent_in_part_read_seldom_and_has_its_gap_marked() {
    let mut game = Game::recorded(&sentry(), 32 << 10);
    for round in 0..3000 {
        game.alarm(0, round % 2 == 0);
        game.tick(1);
        game.stage.pause(0.into()).unwrap();
        game.stage.tick(&mut (), FRAME * 200);
        game.stage.resume(0.into()).unwrap();
    }
    game.open().await;
    let end = game.story(json!({})).await;
    assert!(end["count"].as_u64() > Some(500) && lines(&end).len() == 150, "{}", end["count"]);
    let start = game.story(json!({ "at": { "place": 0 } })).await;
    assert_eq!(lines(&start)[0]["style"], "gap");
    assert_eq!(game.story(json!({ "at": { "mark": [0, 7] } })).await["moment"], start["moment"]);

    game.alarm(0, true);
    game.tick(1);
    assert_eq!(game.story(json!({})).await["moment"], end["moment"]);
    tokio::time::sleep(std::time::Duration::from_secs(5)).await;
    assert_ne!(game.story(json!({})).await["moment"], end["moment"]);
}

#[tokio::test(start_paused = true)]
async fn with_no_recorder_the_story_begins_at_the_opening_and_no_events_are_kept() {
    let mut game = Game::with_controls(1);
    game.tick(10);
    assert_eq!(game.open().await["has_recorder"], false);
    game.alarm(0, true);
    game.tick(1);
    game.ask("/control", json!({ "id": "0", "do": "pause", "reads_story": true })).await;
    let story = game.story(json!({})).await;
    assert_eq!(lines(&story)[0]["text"], "recording began, on tree `sentry`");
    assert_eq!(line(&story, "fight started")["frame"], 11);
    assert_eq!(game.agent("0").await["seen"], 0, "it has had an observer");

    game.stage = Stage::new();
    assert_eq!(lines(&game.story(json!({})).await)[0], lines(&story)[0], "it needs no stage");
    tokio::time::sleep(std::time::Duration::from_secs(120)).await;
    assert_eq!(game.send(post("/story"), json!({ "id": "0v0" })).await.0, StatusCode::NOT_FOUND);
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_has_left_can_be_opened_and_its_force_stop_is_named() {
    let mut game = Game::recorded(&sentry(), 1 << 20);
    game.stage.force_stop(0.into()).unwrap();
    game.tick(5);
    assert_eq!(game.open().await["tree"], Value::Null);
    let story = game.story(json!({})).await;
    assert_eq!(moment(&story)["stopped_by"], "left the stage: it had a ForceStop");
    assert_ne!(node(&story, DOZE)["state"], "running");
}

#[tokio::test(start_paused = true)]
async fn an_error_is_shown_at_its_node_and_a_test_at_fault_is_no_plain_failure() {
    let parse = effect("parse", |_: &mut u64, _| "x".parse::<u8>().or_error().map(drop));
    let mut game = Game::recorded(&Tree::new("reader", sequence((parse, idle()))), 1 << 20);
    game.open().await;
    let expected = json!({ "state": "error", "reason": "invalid digit found in string" });
    assert_eq!(*node(&game.story(json!({})).await, 1), expected);

    // The test cannot read its key: at its first look, and at a later one.
    for frames in [0, 3] {
        let mut game = Game::with_controls(0);
        game.stage.set_recorder(Recorder::new(1 << 20));
        game.stage.spawn(&sentry(), 0);
        game.tick(frames);
        game.board().set(&Key::new("alarm"), "hello".to_owned());
        game.tick(2);
        game.open().await;
        let story = game.story(json!({ "all": true })).await;
        let test = node(&story, TEST);
        assert_eq!(test["state"], "error", "{:#?} {}", lines(&story), moment(&story));
        assert!(test["reason"].as_str().unwrap().contains("alarm"), "{test}");
    }
}

//! Breakpoints and paused agents, as the page sets and lists them.

use std::time::Duration;

use arborway::history::Recorder;
use tokio::time::sleep;

use super::stories::moment;
use super::*;

/// The change that adds a breakpoint at a node of the agent that `view` is of.
pub(super) fn adding(view: &Value, node: &str, agent: Option<&str>) -> Value {
    let shape = &view["shapes"][view["tree"].to_string()];
    let found = shape["nodes"].as_array().unwrap().iter().find(|it| it["name"] == node);
    let found = found.unwrap_or_else(|| panic!("no `{node}` in {shape}"));
    json!({
        "do": "add", "tree": shape["name"], "identity": found["identity"], "path": node, "agent": agent,
    })
}

impl Game {
    async fn breaks(&mut self, change: Value) -> Value {
        self.ask("/breaks", json!({ "page": 1, "change": change })).await
    }

    async fn break_at(&mut self, node: &str, agent: Option<&str>) -> Value {
        let view = self.open().await;
        self.breaks(adding(&view, node, agent)).await
    }

    fn paused(&self) -> Vec<u64> {
        (0..self.stage.len() as u64).filter(|&id| self.stage.is_paused(id.into())).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn one_on_a_guards_test_stops_only_its_agent_even_on_a_tree_that_was_built_again() {
    let mut game = Game::with_controls(2);
    game.break_at("alarm == true", Some("0v0")).await;
    game.restore_onto(sentry());
    game.tick(3);
    assert!(game.paused().is_empty());
    (0..2).for_each(|id| game.alarm(id, true));
    game.tick(1);
    assert_eq!(game.paused(), [0]);
    let story = game.story(json!({})).await;
    assert_eq!(moment(&story)["stopped_by"], "hit the breakpoint at alarm == true");
}

#[tokio::test(start_paused = true)]
async fn one_outlasts_an_edit_and_is_listed_as_gone_when_its_node_is() {
    let naps = |msec, second| {
        file_tree(&format!(
            "<Sequence><Sleep name='nap' msec='{msec}'/><Sleep name='{second}' msec='9000'/></Sequence>"
        ))
    };
    let mut game = Game::with_controls(0);
    game.stage.spawn(&naps(100, "snore"), 0);
    game.tick(1);
    game.break_at("snore", Some("0v0")).await;
    game.stage.replace_tree(&naps(200, "snore"));
    game.tick(30);
    assert_eq!((game.paused(), &*game.leaf()), (vec![0], "snore"));
    assert_eq!(game.breaks(Value::Null).await["breakpoints"][0]["is_node_gone"], false);

    game.breaks(json!({ "do": "resume_all" })).await;
    game.stage.replace_tree(&naps(200, "dream"));
    game.tick(3);
    assert_eq!(game.breaks(Value::Null).await["breakpoints"][0]["is_node_gone"], true);
}

#[tokio::test(start_paused = true)]
async fn one_for_a_whole_tree_stops_any_agent_and_all_are_listed_resumed_and_removed() {
    for recorder in [None, Some(Recorder::new(1 << 20))] {
        let mut game = Game::with_controls(50);
        game.stage.set_recorder(recorder);
        game.break_at("doze", Some("0v0")).await;
        let mut listed = game.break_at("fight", None).await["breakpoints"].take();
        game.stage.spawn(&sentry(), 0);
        game.stage.pause(1.into()).unwrap();
        (10..51).for_each(|id| game.alarm(id, true));
        game.tick(1);
        let view = game.breaks(Value::Null).await;
        assert_eq!((&view["paused_count"], &view["paused"][0]["id"]), (&json!(42), &json!("1v0")));
        assert_eq!(view["paused"].as_array().unwrap().len(), 30);

        assert_eq!(game.breaks(json!({ "do": "resume_all" })).await["paused_count"], 0);
        listed[1]["do"] = json!("remove");
        assert_eq!(game.breaks(listed[1].take()).await["breakpoints"], json!([listed[0]]));
        game.alarm(2, true);
        game.tick(1);
        assert!(game.paused().is_empty());
        assert_eq!(game.breaks(json!({ "do": "remove_all" })).await["breakpoints"], json!([]));
    }
}

#[tokio::test(start_paused = true)]
async fn one_for_a_whole_tree_lasts_as_long_as_the_page_that_set_it() {
    let mut game = Game::with_controls(3);
    game.break_at("fight", None).await;
    for (page, agent) in [(1, 1), (2, 2)] {
        for _ in 0..4 {
            sleep(Duration::from_secs(30)).await;
            game.ask("/breaks", json!({ "page": page })).await;
        }
        game.alarm(agent, true);
        game.tick(1);
        assert_eq!(game.paused(), [1]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_large_crowd_is_searched_for_paused_agents_at_a_bounded_rate() {
    let mut game = Game::with_controls(12_000);
    game.stage.pause(11_999.into()).unwrap();
    for _ in 0..5 {
        assert_eq!(game.breaks(Value::Null).await["paused_count"], 0);
    }
    sleep(Duration::from_millis(500)).await;
    assert_eq!(game.breaks(Value::Null).await["paused"][0]["id"], "11999v0");
}

#[tokio::test(start_paused = true)]
async fn a_read_only_inspector_refuses_all_of_it() {
    let mut game = Game::new(1, Inspector::new());
    let add = adding(&game.open().await, "fight", None);
    for change in [add, json!({ "do": "resume_all" }), json!({ "do": "remove_all" }), Value::Null] {
        let refusal = game.send(post("/breaks"), json!({ "page": 1, "change": change })).await;
        assert_eq!(refusal.0, StatusCode::FORBIDDEN);
    }
    game.alarm(0, true);
    game.tick(1);
    assert!(game.paused().is_empty());
}

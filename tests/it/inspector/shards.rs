//! The inspector of a stage in shards.

use std::sync::Arc;

use arborway::{ShardedStage, WorldView};

use super::*;

type Sharded = ShardedStage<u64, ()>;

async fn ask(stage: &mut Sharded, router: &Router, route: &str, body: Value) -> Value {
    let answer = answer(router.clone(), post(route), body);
    let (status, text) = flushing(answer, || _ = stage.flush(&Arc::new(()))).await;
    assert_eq!(status, StatusCode::OK, "{text}");
    serde_json::from_str(&text).unwrap()
}

#[tokio::test]
async fn all_shards_are_shown_as_one_crowd_and_any_agent_can_be_controlled() {
    let tree: Tree<u64, WorldView<()>> = Tree::new("idler", idle());
    let mut stage = Sharded::new(3);
    let ids: Vec<_> = (0..5).map(|n| stage.spawn(&tree, n)).collect();
    stage.tick(&Arc::new(()), FRAME);
    let router = Inspector::new().controls(true).attach_sharded(&mut stage).router();

    let crowd = ask(&mut stage, &router, "/crowd", json!({})).await;
    let (shape, tally) = crowd["trees"].as_object().unwrap().iter().next().unwrap();
    assert_eq!([&crowd["status"]["agents"], &crowd["status"]["polls"], &tally["agents"]], [5; 3]);
    let rest = json!({ "node": [shape.parse::<u64>().unwrap(), 0], "after": "1:0v0" });
    assert_eq!(ask(&mut stage, &router, "/crowd", rest).await["named"], json!(["1:1v0", "2:0v0"]));

    let agent = ask(&mut stage, &router, "/agent", json!({ "id": "1:1v0" })).await;
    assert_eq!((&agent["data"], &agent["status"]["agents"]), (&json!("4"), &json!(5)));
    ask(&mut stage, &router, "/control", json!({ "id": "1:1v0", "do": "request_stop" })).await;
    assert_eq!(stage.drain_exits().map(|(id, _)| id).collect::<Vec<_>>(), [ids[4]]);
    let gone = ask(&mut stage, &router, "/agent", json!({ "id": "1:1v0" })).await;
    assert!(gone["events"].as_array().unwrap().iter().any(|event| event["kind"] == "ended"));
}

#[tokio::test]
async fn an_agent_of_any_shard_is_found_by_its_label_and_has_its_keys_set() {
    let tree: Tree<u64, WorldView<()>> = Tree::new("idler", idle());
    let mut stage = Sharded::new(3);
    let ids = [120, 7, 12].map(|n| stage.spawn(&tree, n));
    stage.set_labels(|n| format!("Wolf {n}"));
    let router = Inspector::new().controls(true).attach_sharded(&mut stage).router();

    for (text, label) in [("wolf 12", "Wolf 12"), ("F 1", "Wolf 120"), ("1:0v0", "Wolf 7")] {
        let typed = json!({ "id": text, "is_typed": true });
        assert_eq!(ask(&mut stage, &router, "/agent", typed).await["label"], label);
    }
    let add =
        json!({ "id": "2:0v0", "do": "set_key", "key": "alarm", "json": "true", "intent": "add" });
    ask(&mut stage, &router, "/control", add).await;
    let alarms = ids.map(|id| stage.shard_of(id).board(id).unwrap().is_set("alarm"));
    assert_eq!(alarms, [false, false, true]);

    stage.shards_mut().iter_mut().for_each(Stage::suspend_all);
    assert_eq!(ask(&mut stage, &router, "/crowd", json!({})).await["status"]["is_suspended"], true);
}

#[tokio::test]
async fn a_breakpoint_for_a_whole_tree_stops_the_agents_of_every_shard() {
    let tree: Tree<u64, WorldView<()>> = Tree::new("napper", sequence((wait(FRAME * 2), idle())));
    let mut stage = Sharded::new(3);
    (0..5).for_each(|n| _ = stage.spawn(&tree, n));
    stage.tick(&Arc::new(()), FRAME);
    let router = Inspector::new().controls(true).attach_sharded(&mut stage).router();
    let view =
        ask(&mut stage, &router, "/agent", json!({ "id": "1:1v0", "reads_story": true })).await;
    let add = json!({ "page": 1, "change": breakpoints::adding(&view, "idle", None) });
    ask(&mut stage, &router, "/breaks", add).await;
    (0..3).for_each(|_| _ = stage.tick(&Arc::new(()), FRAME));

    assert_eq!(ask(&mut stage, &router, "/breaks", json!({ "page": 1 })).await["paused_count"], 5);
    let story = ask(&mut stage, &router, "/story", json!({ "id": "1:1v0" })).await;
    assert_eq!(stories::moment(&story)["stopped_by"], "hit the breakpoint at idle");
    let resume = json!({ "page": 1, "change": { "do": "resume_all" } });
    assert_eq!(ask(&mut stage, &router, "/breaks", resume).await["paused_count"], 0);
}

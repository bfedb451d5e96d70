use arborway::prelude::*;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{ALARM, DOZE, FIGHT, GUARD, Game, post};

fn kinds(view: &Value) -> Vec<&str> {
    view["events"].as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_large_crowd_is_counted_in_slices_and_listed_in_pages() {
    let mut game = Game::with_controls(2500);
    (0..2500).step_by(25).for_each(|id| game.alarm(id, true));
    game.tick(1);
    let mut view = game.ask("/crowd", json!({})).await;
    let (id, tally) = view["trees"].as_object().unwrap().iter().next().unwrap();
    assert_eq!((&view["is_complete"], &tally["agents"]), (&json!(false), &json!(1000)));
    assert_eq!(view["shapes"][id]["nodes"][FIGHT]["name"], "fight");

    let id: u64 = id.parse().unwrap();
    let mut query = json!({ "known": [id], "node": [id, FIGHT] });
    while view["is_complete"] == false {
        view = game.ask("/crowd", query.clone()).await;
    }
    let nodes = json!({ "0": 2500, "1": 100, "2": 100, "4": 2400 });
    assert_eq!(view["trees"][id.to_string()], json!({ "agents": 2500, "nodes": nodes }));
    let fighters: Vec<_> = (0..2500).step_by(25).map(|id| format!("{id}v0")).collect();
    assert_eq!((&view["named"], &view["shapes"]), (&json!(fighters[..60]), &json!({})));

    (query["after"], view["is_complete"]) = (json!(fighters[59]), json!(false));
    while view["is_complete"] == false {
        view = game.ask("/crowd", query.clone()).await;
    }
    assert_eq!((&view["named"], &view["is_page_full"]), (&json!(fighters[60..]), &json!(false)));
}

#[tokio::test(start_paused = true)]
async fn an_agent_shows_its_timer_data_and_who_preempted_what() {
    let mut game = Game::with_controls(2);
    game.tick(100);
    let view = game.agent("1").await;
    assert_eq!(view["running"][1], json!({ "node": DOZE, "time_left": 999.0, "grace_left": null }));
    assert_eq!((&view["id"], &view["data"]), (&json!("1v0"), &json!("18446744073709551614")));

    let set = json!({ "id": "1v0", "do": "set_key", "key": "alarm", "json": "true" });
    game.ask("/control", set).await;
    game.tick(1);
    let view = game.agent("1v0").await;
    assert_eq!(kinds(&view), ["stop_requested", "ended", "started", "started", "leaf_changed"]);
    let stop = &view["events"][0];
    assert_eq!(
        [&stop["node"], &stop["by"], &stop["cause"]],
        [&json!(DOZE), &json!(GUARD), &json!("Guard")]
    );
    let news = game.ask("/agent", json!({ "id": "1v0", "seen": 4 })).await;
    assert_eq!(kinds(&news), ["leaf_changed"]);
}

#[tokio::test(start_paused = true)]
async fn the_controls_pause_step_break_and_stop() {
    let (mut game, id) = (Game::with_controls(2), AgentId::from(0));
    game.control("pause").await;
    game.tick(10);
    game.control("step").await;
    game.tick(10);
    assert_eq!(game.agent("0").await["running"][1]["time_left"], 999.99);

    game.ask("/control", json!({ "id": "0", "do": "break", "node": FIGHT, "on": true })).await;
    for (action, is_alarmed, leaf) in [("resume", true, "fight"), ("next_leaf", false, "doze")] {
        game.control(action).await;
        game.tick(3);
        assert!(!game.stage.is_paused(id));
        game.alarm(0, is_alarmed);
        game.tick(3);
        assert!(game.stage.is_paused(id));
        assert_eq!(game.stage.running(id).pop().unwrap().name(), leaf);
    }

    game.control("request_stop").await;
    game.ask("/control", json!({ "id": "1", "do": "force_stop" })).await;
    let endings: Vec<_> = game.stage.drain_exits().map(|(_, exit)| exit.ending).collect();
    assert_eq!(endings, [arborway::Ending::Stopped, arborway::Ending::Forced]);
    let view = game.agent("0v0").await;
    assert_eq!((&view["tree"], kinds(&view).last()), (&Value::Null, Some(&"ended")));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_does_not_read_costs_bounded_memory() {
    let mut game = Game::with_controls(40);
    for id in 0..40 {
        game.agent(&id.to_string()).await;
    }
    for frame in 0..1000 {
        (0..40).for_each(|id| game.alarm(id, frame % 2 == 0));
        game.tick(1);
    }
    assert_eq!(kinds(&game.agent("39").await).len(), 1024);
    assert_eq!(kinds(&game.agent("0").await).len(), 0, "only the last 32 are followed");
}

#[tokio::test(start_paused = true)]
async fn timelines_and_breakpoints_follow_a_restored_stage() {
    let mut game = Game::with_controls(1);
    game.ask("/control", json!({ "id": "0", "do": "break", "node": FIGHT, "on": true })).await;
    let mut heir = Stage::restore(&game.stage.snapshot().unwrap(), [&game.tree]).unwrap();
    game.inspector.attach(&mut heir);
    game.stage = heir;
    game.tick(1);
    game.stage.board(0.into()).unwrap().set(&ALARM, true);
    game.tick(1);
    let view = game.agent("0").await;
    assert_eq!((kinds(&view)[0], &view["events"][0]["silent"]), ("resumed", &json!(true)));
    assert_eq!(view["is_paused"], true);
}

#[tokio::test(start_paused = true)]
async fn a_stage_that_is_gone_is_reported() {
    let mut game = Game::with_controls(1);
    game.stage = Stage::new();
    let (status, reason) = game.send(post("/crowd"), json!({})).await;
    assert_eq!((status, &*reason), (StatusCode::SERVICE_UNAVAILABLE, "no stage is running here"));
}

#[tokio::test(start_paused = true)]
async fn the_tree_that_a_routine_runs_is_shown() {
    let mut game = Game::with_controls(0);
    let errand = game.tree.clone();
    let squire = routine("serve", async move |r: Routine<u64>| r.run(&errand).await);
    game.stage.spawn(&Tree::new("squire", squire), 0);
    game.tick(1);
    let view = game.agent("0").await;
    let running = view["running"].as_array().unwrap();
    let places: Vec<_> = running.iter().map(|it| (it["subtree"].is_null(), &it["node"])).collect();
    assert_eq!(places, [(true, &json!(0)), (false, &json!(0)), (false, &json!(DOZE))]);
    assert_eq!(running[2]["time_left"], 1000.0);

    game.alarm(0, true);
    game.tick(1);
    let view = game.agent("0").await;
    assert_eq!(kinds(&view), ["stop_requested", "ended", "started", "started", "leaf_changed"]);
    assert_eq!(view["events"][0]["tree"], running[2]["subtree"]);
}

#[tokio::test(start_paused = true)]
async fn an_agent_shows_its_state_and_the_transition_that_it_took() {
    let mut game = Game::with_controls(0);
    let boss = states().state("calm", idle()).state("angry", idle());
    game.stage.spawn(&Tree::new("boss", boss.when("calm", ALARM.is(true), "angry")), 0);
    game.tick(2);
    game.agent("0").await;
    game.alarm(0, true);
    game.tick(1);
    let view = game.agent("0").await;
    let shape = view["shapes"].as_object().unwrap().values().next().unwrap();
    let name = |node: &Value| shape["nodes"][node.as_u64().unwrap() as usize]["name"].clone();
    assert_eq!(name(&view["running"][1]["node"]), "angry");
    let stop = &view["events"][0];
    assert_eq!((name(&stop["by"]), &stop["cause"]), (json!("calm to angry"), &json!("Transition")));
}

//! What the page is told when the stage has stopped or moved.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_stage_is_suspended_until_it_has_an_agent_again() {
    let mut game = Game::with_controls(1);
    let mut seen = vec![game.ask("/crowd", json!({})).await];
    game.stage.suspend_all();
    game.tick(1);
    seen.push(game.ask("/crowd", json!({})).await);
    game.stage.spawn(&game.tree, 0);
    seen.push(game.ask("/crowd", json!({})).await);
    let seen: Vec<_> = seen.iter().map(|view| &view["status"]["is_suspended"]).collect();
    assert_eq!(seen, [false, true, false]);
}

#[tokio::test(start_paused = true)]
async fn the_new_host_is_told_without_a_stage_until_the_next_attach() {
    let mut game = Game::with_controls(1);
    game.stage = Stage::new();
    game.inspector.moved_to("https://heir.test/inspector/");
    assert_eq!(game.ask("/moved", json!({})).await["url"], "https://heir.test/inspector/");
    let foreign = post("/moved").header("origin", "http://other.test");
    assert_eq!(game.send(foreign, json!({})).await.0, StatusCode::FORBIDDEN);

    game.inspector.attach(&mut game.stage);
    assert_eq!(game.ask("/moved", json!({})).await, json!({ "url": null }));
}

#[tokio::test(start_paused = true)]
async fn only_a_web_address_is_passed_on() {
    let mut game = Game::with_controls(1);
    for url in ["javascript:void(0)//http://", "data:text/html,x", "//heir.test", "heir.test:7", ""]
    {
        game.inspector.moved_to("http://heir.test");
        game.inspector.moved_to(url);
        assert_eq!(game.ask("/moved", json!({})).await, json!({ "url": null }), "{url}");
    }
}

//! The attributes of a file's nodes.

use super::*;

fn nodes(view: &Value) -> &Value {
    &view["shapes"][view["tree"].to_string()]["nodes"]
}

#[tokio::test(start_paused = true)]
async fn only_the_nodes_of_a_file_have_ports_and_an_edit_of_them_keeps_the_agents_place() {
    let nap = |msec| {
        file_tree(&format!(
            "<Sequence><Script code='n := 1'/>\
             <Sleep name='nap' msec='{msec}' _skipIf='n &lt; 0'/></Sequence>"
        ))
    };
    let mut game = Game::with_controls(0);
    game.stage.spawn(&nap(5000), 0);
    game.tick(101);
    let view = game.agent("0").await;
    assert_eq!(nodes(&view)[1]["ports"], json!([["code", "n := 1"]]));
    assert_eq!(nodes(&view)[2]["ports"], json!([["msec", "5000"], ["_skipIf", "n < 0"]]));

    game.board().set_json("n", &json!(2)).unwrap();
    game.restore_onto(nap(6000));
    game.tick(1);
    let edited = game.ask("/agent", json!({ "id": "0", "known": [view["tree"]] })).await;
    assert_eq!(nodes(&edited)[2]["ports"][0], json!(["msec", "6000"]));
    assert_eq!(game.board().get_json("n"), Some(json!(2)), "the script has run again");

    let in_code = Game::with_controls(1).agent("0").await;
    assert!(nodes(&in_code).as_array().unwrap().iter().all(|node| node.get("ports").is_none()));
}

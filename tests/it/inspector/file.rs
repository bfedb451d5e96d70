//! The inspector of a recording, with no game.

use arborway::history::{History, Recorder};

use super::stories::{line, moment};
use super::*;

/// Of 130 wolves, of which the 12th has been alarmed.
fn router() -> Router {
    let (mut stage, recorder, tree) = (Stage::new(), Recorder::new(4 << 20), sentry());
    stage.set_labels(|n| format!("Wolf {n}"));
    stage.set_recorder(recorder.clone());
    let ids: Vec<_> = (0..130).map(|n| stage.spawn(&tree, n)).collect();
    stage.tick(&mut (), FRAME);
    stage.board(ids[12]).unwrap().set(&ALARM, true);
    (0..99).for_each(|_| stage.tick(&mut (), FRAME));
    let history = History::from_bytes(&recorder.history().to_bytes().unwrap()).unwrap();
    Inspector::of_history(history).controls(true).router()
}

async fn ask(router: &Router, route: &str, body: Value) -> Value {
    let (status, text) = answer(router.clone(), post(route), body).await;
    assert_eq!(status, StatusCode::OK, "{text}");
    serde_json::from_str(&text).unwrap()
}

#[tokio::test]
async fn its_agents_are_listed_in_pages_and_found_by_id_or_part_of_a_label() {
    let router = router();
    let first = ask(&router, "/crowd", json!({})).await;
    assert_eq!(
        (&first["agents"][0], &first["has_more"]),
        (&json!(["0v0", "Wolf 0"]), &json!(true))
    );
    assert!(first["recording"]["saved_at"].as_f64() > Some(1e9));
    let last = ask(&router, "/crowd", json!({ "page": 1 })).await;
    assert_eq!((&last["agents"][9][0], &last["has_more"]), (&json!("129v0"), &json!(false)));
    assert_eq!(ask(&router, "/crowd", json!({ "text": "LF 12" })).await["matches"], 11);
    for (text, id) in [("29", "29v0"), ("wolf 12", "12v0"), ("f 129", "129v0")] {
        assert_eq!(ask(&router, "/agent", json!({ "id": text, "is_typed": true })).await["id"], id);
    }
    let miss = answer(router, post("/agent"), json!({ "id": "bear", "is_typed": true })).await;
    assert_eq!(miss.0, StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn an_agent_has_its_story_and_keys_and_no_controls() {
    let router = router();
    assert_eq!(ask(&router, "/agent", json!({ "id": "12v0" })).await["now"], 1.0);
    let story = ask(&router, "/story", json!({ "id": "12v0" })).await;
    let at = json!({ "mark": line(&story, "doze was pre-empted")["mark"] });
    let then = ask(&router, "/story", json!({ "id": "12v0", "at": at })).await;
    assert_eq!(moment(&then)["boards"][0]["keys"], json!([["alarm", "true"]]));
    assert_eq!((&then["label"], &moment(&then)["asker"]), (&json!("Wolf 12"), &json!(GUARD)));

    let foreign = post("/story").header("origin", "http://evil.test");
    for request in [post("/control"), post("/breaks"), foreign] {
        let refusal = answer(router.clone(), request, json!({ "id": "12v0", "do": "pause" })).await;
        assert_eq!(refusal.0, StatusCode::FORBIDDEN);
    }
}

//! The example as its user meets it.

use futures::future::join_all;
use tempfile::tempdir;

use crate::process::{Log, Realm, assert_census, output, until_even};

#[tokio::test]
async fn with_no_store_it_kills_a_host_and_counts_everyone() {
    let shown = output(&["--zones", "6", "--npcs", "200"]).await.unwrap();
    assert!(
        shown.contains("Host A is killed") && shown.ends_with("200 NPCs, 200 distinct\n"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_realm_keeps_the_size_that_it_was_made_with() {
    let (folder, log) = (tempdir().unwrap(), Log::default());
    let store = folder.path().to_str().unwrap();
    assert_eq!(
        output(&["--store", store, "--census"]).await,
        Err("realm: the store has no realm\n".into())
    );
    for (zones, npcs) in [(3, 100), (8, 7)] {
        let fleet = [(); 2].map(|()| Realm::start(store, zones, npcs, &log));
        until_even(&fleet, 3).await;
        assert!(fleet.iter().all(|realm| realm.report().npcs > 7));
        join_all(fleet.map(Realm::drain)).await;
        assert_census(store, 100).await;
    }
}

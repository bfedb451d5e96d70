//! Restoring without the agents whose data does not decode.

use arborway::{Restore, RestoreError};

use super::*;

/// Agent 0 owns agent 1, which owns agent 2. Only the data of agent 1 is too large for a `u8`.
fn family() -> Snapshot {
    let mut stage = Stage::<u32>::new();
    stage.spawn(&parent(0), 0);
    tick(&mut stage, 3);
    *stage.agents_mut().nth(1).unwrap().1 = 1000;
    through_bytes(&stage)
}

fn parent<A: From<u8> + Send + 'static>(depth: u8) -> Tree<A> {
    let raise = action("raise", async move |cx: Cx<A>| {
        if depth < 2 && !cx.is_restored() {
            cx.spawn_owned(&parent(depth + 1), 0.into())?;
        }
        cx.until_stopped(std::future::pending()).await
    });
    Tree::new("parent", raise)
}

#[test]
fn an_unreadable_agent_costs_itself_and_what_it_owns() {
    let (snapshot, tree, mut told) = (family(), parent::<u8>(0), Vec::new());
    let ids: Vec<_> = snapshot.ids().collect();
    let restore = Restore::new(&snapshot, [&tree]).drop_unreadable(1, |it| told.push(it.clone()));
    let mut heir = restore.into_stage().unwrap();
    assert!(matches!(told[..], [RestoreError::AgentData { agent, .. }] if agent == ids[1]));

    tick(&mut heir, 1);
    assert_eq!(heir.drain_exits().map(|(id, _)| id).collect::<Vec<_>>(), [ids[2]]);
    assert!(heir.snapshot().unwrap().to_json().contains(r#""owns": []"#));
    let next = heir.spawn(&tree, 0);
    assert_eq!(
        (next.to_string(), heir.len()),
        ("1v1".into(), 2),
        "its id is never given out again"
    );
}

#[test]
fn more_than_the_game_allows_are_refused() {
    let (snapshot, tree) = (family(), Tree::<String>::new("parent", idle()));
    let restore = Restore::new(&snapshot, [&tree]).drop_unreadable(2, |_| {});
    assert!(matches!(restore.into_stage(), Err(RestoreError::AgentData { .. })));
}

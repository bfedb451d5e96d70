use arborway::prelude::*;

async fn in_ok(_: Cx<()>) -> Result<u32, Halt> {
    Ok(5)
}

async fn bare(_: Cx<()>) -> u32 {
    5
}

// This contradicts its own signature, so rustc gives its own message.
async fn against_its_signature(_: Cx<()>) -> Outcome {
    Ok(5)
}

fn function_in_ok() {
    Tree::new("wolf", action("count", in_ok));
}

fn function_bare() {
    let _ = action("count", bare);
}

fn closure_in_ok() {
    let _ = action("count", async |cx: Cx<()>| {
        cx.next_frame().await?;
        Ok(5)
    });
}

fn closure_bare() {
    let _ = action("count", async |_: Cx<()>| 5);
}

fn own_composite() {
    let _ = composite("count", [idle()], async |_: Cx<()>, children| Ok(children.len()));
}

fn in_a_routine() {
    let _ = routine("count", async |r: Routine<()>| r.now());
}

fn main() {}

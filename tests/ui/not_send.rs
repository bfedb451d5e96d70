use std::rc::Rc;

use arborway::prelude::*;

struct Wolf;

async fn hunt(cx: Cx<Wolf>) -> Outcome {
    let prey = Rc::new("sheep");
    cx.next_frame().await?;
    println!("{prey}");
    Ok(())
}

fn main() {
    let _ = action("hunt", hunt);
}

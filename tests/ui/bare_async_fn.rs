use arborway::prelude::*;

struct Wolf;

async fn hunt(_: Cx<Wolf>) -> Outcome {
    Ok(())
}

fn main() {
    let _ = sequence((idle(), hunt));
    let _ = forever(hunt);
}

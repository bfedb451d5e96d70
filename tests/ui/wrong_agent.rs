use arborway::prelude::*;

struct Wolf;
struct Sheep;

async fn hunt(_: Cx<Wolf>) -> Outcome {
    Ok(())
}

async fn graze(_: Cx<Sheep>) -> Outcome {
    Ok(())
}

fn main() {
    let _: Tree<Wolf> = Tree::new("wolf", sequence((action("hunt", hunt), action("graze", graze))));
}

use arborway::prelude::*;

struct Wolf;
struct Sheep;

fn wolf() -> impl Behavior<Wolf> {
    sequence((condition("scared", |_: &Sheep, _: &()| true), idle()))
}

fn main() {
    Tree::new("wolf", wolf());
}

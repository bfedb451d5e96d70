use arborway::prelude::*;

fn main() {
    let _ = sequence(idle());
}

// A replay skips these closures, so it would lose what they did to the routine's variables.

use std::cell::Cell;

use arborway::prelude::*;

async fn with(r: Routine<u32>) -> Outcome {
    let mut gold = 0;
    r.with("count", |purse, _| gold = *purse)
}

async fn with_a_cell(r: Routine<u32>) -> Outcome {
    let gold = Cell::new(0);
    r.with("count", |purse, _| gold.set(*purse))
}

async fn call(r: Routine<u32>) -> Outcome {
    let mut price = 0;
    let ask = async |_| {
        price = 5;
        Ok(())
    };
    r.call("ask", ask).await
}

async fn section(r: Routine<u32>) -> Outcome {
    let mut gold = 0;
    let count = async || {
        gold = r.with("count", |purse, _| *purse)?;
        Ok(())
    };
    r.section("count", count).await
}

fn main() {}

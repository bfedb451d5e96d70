use arborway::prelude::*;

async fn count(_: Cx<()>) -> Outcome {
    "five".parse::<u32>()?;
    Ok(())
}

async fn load(_: Cx<()>) -> Outcome {
    std::fs::read("map")?;
    Ok(())
}

// Here rustc settles on `Halt` before it knows what is parsed, and so gives its own message.
async fn count_by_inference(_: Cx<()>) -> Outcome {
    let _: u32 = "five".parse()?;
    Ok(())
}

fn closure() {
    let _ = action("count", async |_: Cx<()>| {
        let _: u32 = "five".parse()?;
        Ok(())
    });
}

fn block() {
    let _ = action("load", |_: Cx<()>| async {
        std::fs::read("map")?;
        Ok(())
    });
}

fn main() {}

//! Pictures of trees.

use arborway::draw;
use arborway::prelude::*;

const HOSTILE: &str = "a\"];\n<b>&`\\";

fn wolf() -> Tree<()> {
    let hunt = sequence([succeed(), idle()]).named("hunt");
    Tree::new("wolf", selector([hunt.boxed(), fail().boxed()]))
}

#[test]
fn text_shows_the_shape_and_the_active_nodes() {
    let tree = wolf();
    let active = [tree.find("idle").unwrap(), wolf().find("fail").unwrap()];
    assert_eq!(
        draw::text(tree.root()).active(active).to_string(),
        "selector\n├─ hunt (sequence)\n│  ├─ succeed\n│  └─ idle *\n└─ fail\n"
    );
}

#[test]
fn a_part_is_drawn_without_an_edge_to_the_rest() {
    let tree = wolf();
    let (hunt, idle) = (tree.find("hunt").unwrap(), tree.find("idle").unwrap());
    let expected = r#"flowchart TD
    n1["hunt (sequence)"]
    n2("succeed")
    n1 --> n2
    n3("idle")
    n1 --> n3
    style n3 fill:#ffe08a,color:#000
"#;
    assert_eq!(draw::mermaid(hunt.clone()).active([idle]).to_string(), expected);
    assert_eq!(draw::dot(hunt).to_string().matches("->").count(), 2);
}

#[test]
fn names_stay_text() {
    let root = Tree::<()>::new("wolf", idle().named(HOSTILE)).root();
    assert_eq!(draw::text(root.clone()).to_string(), "a\"];\\n<b>&`\\ (idle)\n");
    assert_eq!(
        draw::mermaid(root.clone()).to_string(),
        "flowchart TD\n    n0(\"a#34;#93;#59;#92;n#60;b#62;#38;#96;#92; (idle)\")\n"
    );
    let dot = draw::dot(root).to_string();
    assert!(dot.contains(r#"n0 [label="a\"];\\n<b>&amp;`\\ (idle)", shape=ellipse];"#), "{dot}");
}

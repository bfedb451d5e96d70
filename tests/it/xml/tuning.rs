//! Numbers from keys, and subtrees with parameters.

use super::*;

fn with_ability(main: &str) -> String {
    let ability =
        "<Cooldown msec='{cd}' fail_while_cooling='true'><Sleep msec='{cast}'/></Cooldown>";
    format!("{main}{}<Sequence>{ability}<S name='hit'/></Sequence>", next_tree("Ability"))
}

#[test]
fn each_call_of_a_subtree_has_its_own_numbers_and_its_own_cooldown() {
    let main = "<Forever><Fallback><Ability name='nova' cd='900' cast='30'/>\
                <Ability name='swing' cd='{haste}' cast='10'/></Fallback></Forever>";
    case(&with_ability(main))
        .set(0, "haste", 40)
        .set(5, "haste", 20)
        .gives("hit3 hit4 hit8 hit10 => running");
}

#[test]
fn a_parameter_that_its_reader_cannot_take_is_a_warning_at_the_call() {
    let warned = warnings(registry(), &with_ability("<Ability cd='4s' cast='10'/>"));
    assert!(
        matches!(&warned[..], [it] if it.contains("`cd`") && it.contains("test.xml:3:14")),
        "{warned:?}"
    );
}

#[test]
fn every_number_can_be_a_key_and_a_bad_one_is_its_node_s_error() {
    for (node, value) in [
        ("<Cooldown msec='{n}'><S t='2'/></Cooldown>", "30"),
        ("<AtLeast msec='{n}'><S/></AtLeast>", "30"),
        ("<Timeout msec='10'><Grace msec='{n}'><R c='9'/></Grace></Timeout>", "30"),
        ("<Chance probability='{n}'><S/></Chance>", "0"),
        ("<RandomSleep msec='30' jitter_msec='{n}'/>", "20"),
        ("<RandomSelector weights='{n}'><R/><S/></RandomSelector>", "0;1"),
        ("<Race stop_within_msec='{n}'><R c='9'/><S t='1'/></Race>", "20"),
        ("<Guard if='1' every_msec='{n}'><S t='5'/></Guard>", "20"),
        ("<Service every_msec='{n}'><S t='5'/><K/></Service>", "20"),
        ("<Utility scores='1' margin='{n}' every_msec='0'><S t='5'/></Utility>", "0.5"),
    ] {
        let literal = case(&node.replace("{n}", value)).result().0;
        case(node).set(0, "n", value).gives(&literal);

        let mut trial = Trial::of(&load(registry(), &file(node)), (), ());
        trial.board().set_json("n", &json!("soon")).unwrap();
        let error = trial.ticks(12).error().unwrap_or_else(|| panic!("{node}"));
        assert!(node.contains(&format!("<{} ", error.node().name())), "{error}");
        assert!(error.to_string().contains("key `n`"), "{error}");
    }
}

/// A subtree that counts its parameter down, and shows it as `seen`.
fn volley(name: &str, ammo: u32) -> Tree<()> {
    let fire = "<Sequence><Script code='@seen := ammo; ammo -= 1'/><Sleep msec='10'/></Sequence>";
    let main = format!("<Volley ammo='{ammo}'/>{}<Forever>{fire}</Forever>", next_tree("Volley"));
    load(registry(), &file(&main).replace("Main", name))
}

#[test]
fn a_written_parameter_does_not_hide_the_next_tree_s_literal() {
    let seen_after = |change: &dyn Fn(&mut Trial<()>)| {
        let mut trial = Trial::of(&volley("archer", 3), (), ());
        change(trial.tick());
        trial.tick().board().get_json("seen").unwrap()
    };
    let reload =
        |ammo| seen_after(&|trial| _ = trial.stage().0.replace_tree(&volley("archer", ammo)));
    let switched = seen_after(&|trial| {
        let (stage, id) = trial.stage();
        stage.switch_tree(id, &volley("gunner", 50)).unwrap();
    });
    assert_eq!([switched, reload(50), reload(3)], [50, 50, 2]);
}

#[test]
fn nor_does_it_hide_that_of_a_routine_s_next_tree() {
    let (archer, gunner) = (volley("archer", 3), volley("gunner", 50));
    let in_turn = arborway::node::routine("in turn", async move |r: arborway::Routine<()>| {
        let nap = r.wait(arborway::testing::FRAME * 2);
        futures::future::select(Box::pin(r.run(&archer)), Box::pin(nap)).await;
        r.run(&gunner).await
    });
    let mut trial = Trial::new(in_turn, ());
    assert_eq!(trial.ticks(3).board().get_json("seen").unwrap(), 50);
}

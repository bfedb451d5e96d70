use super::super::tests::{kinds, load, messages, tree, v4};
use super::*;
use crate::xml::Limit;

fn check_with(limits: Limits, body: &str) -> (bool, Report) {
    let (document, mut report) = load(&v4(body));
    let external = |name: &str| match name {
        "Go" => External::NodeType,
        "Coded" => External::Tree,
        _ => External::Unknown,
    };
    (document.check_subtrees(&limits, external, &mut report), report)
}

fn check(body: &str) -> Report {
    check_with(Limits::default(), body).1
}

/// Trees that each call the next `calls` times, down to `leaf`.
fn chain(length: usize, calls: usize, leaf: &str) -> String {
    let link = |n| {
        tree(&format!("T{n}"), &format!("<Seq>{}</Seq>", format!("<T{}/>", n + 1).repeat(calls)))
    };
    (0..length).map(link).collect::<String>() + &tree(&format!("T{length}"), leaf)
}

#[test]
fn an_unknown_subtree_has_a_suggestion() {
    let calls = tree("Main", "<Seq><SubTree ID='Patrl'/><SubTree ID='Coded'/></Seq>");
    let error = check(&(calls + &tree("Patrol", "<Go/>"))).finish().unwrap_err();
    let [unknown] = error.errors() else { panic!("{error}") };
    assert_eq!(unknown.kind(), &ErrorKind::UnknownTree("Patrl".to_owned()));
    assert_eq!(unknown.suggestion(), Some("Patrol"));
}

#[test]
fn a_failed_include_does_not_make_its_trees_unknown() {
    let body = "<include path='b.xml'/>".to_owned() + &tree("Main", "<SubTree ID='B'/>");
    assert_eq!(kinds(check(&body)), [ErrorKind::NoIncludeRoot]);
}

#[test]
fn recursion_is_refused_in_either_form() {
    for body in [tree("A", "<SubTree ID='A'/>"), tree("A", "<B/>") + &tree("B", "<Not><A/></Not>")]
    {
        let (expands, report) = check_with(Limits::default(), &body);
        assert!(!expands);
        assert_eq!(kinds(report), [ErrorKind::RecursiveSubtree("A".to_owned())]);
    }
    assert_eq!(kinds(check(&tree("A", "<Action ID='A'/>"))), []);
}

#[test]
fn calls_are_checked() {
    let calls = tree("Main", "<Seq><S name='x'/><SubTree ID='S' name='x'/><S><Go/></S></Seq>");
    let expected = [
        "another subtree in this tree is already named `x`",
        "`S` takes no children, but has 1",
        "the tree `Go` has the name of a node type",
    ];
    assert_eq!(messages(check(&(calls + &tree("S", "<Run/>") + &tree("Go", "<Run/>")))), expected);
}

#[test]
fn a_model_supplies_defaults_unless_autoremapped() {
    let calling = |attributes| {
        let model = "<TreeNodesModel><SubTree ID='S'>
            <input_port name='a'/><input_port name='b' default='2'/>
        </SubTree></TreeNodesModel>";
        tree("Main", &format!("<SubTree ID='S' {attributes}/>")) + &tree("S", "<Go/>") + model
    };
    assert_eq!(messages(check(&calling(""))), ["`S` needs the port `a`"]);
    for (attributes, expected) in [("a='1'", "12"), ("a='1' b='3'", "13"), ("_autoremap='1'", "")] {
        assert_eq!(kinds(check(&calling(attributes))), []);
        let (document, _) = load(&v4(&calling(attributes)));
        let ports = document.call_ports(document.trees["Main"].root.as_ref().unwrap());
        assert_eq!(ports.map(|port| port.text.as_str()).collect::<String>(), expected);
    }
}

#[test]
fn sizes_are_exact() {
    let expands = |expanded_nodes, expanded_depth| {
        let limits = Limits { expanded_nodes, expanded_depth, ..Limits::default() };
        check_with(limits, &chain(2, 2, "<Go/>")).0
    };
    assert_eq!([expands(13, 5), expands(12, 5), expands(13, 4)], [true, false, false]);
}

#[test]
fn bombs_are_refused_once_and_without_expanding() {
    let wordy = format!("<Go say='{}'/>", "x".repeat(100_000));
    let cases = [
        (chain(100, 10, "<Go/>"), Limit::ExpandedNodes),
        (chain(20_000, 1, "<Go/>"), Limit::ExpandedDepth),
        (chain(3, 10, &wordy), Limit::ExpandedBytes),
    ];
    for (body, limit) in cases {
        assert_eq!(
            kinds(check(&body)),
            [ErrorKind::LimitExceeded { limit, max: Limits::default().max(limit) }]
        );
    }
}

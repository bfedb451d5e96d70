use super::*;
use crate::xml::diagnostic::{ErrorKind, NameError, Report};
use crate::xml::key::{KeyRef, KeyScope};
use crate::xml::value::Value;

pub(super) fn v4(body: &str) -> String {
    format!("<root BTCPP_format='4'>{body}</root>")
}

pub(super) fn tree(id: &str, node: &str) -> String {
    format!("<BehaviorTree ID='{id}'>{node}</BehaviorTree>")
}

pub(super) fn kinds(report: Report) -> Vec<ErrorKind> {
    let error = report.finish().err();
    error.iter().flat_map(|error| error.errors()).map(|it| it.kind().clone()).collect()
}

pub(super) fn messages(report: Report) -> Vec<String> {
    kinds(report).iter().map(ToString::to_string).collect()
}

pub(super) fn load(xml: &str) -> (Document, Report) {
    DocumentLoader::default().load_str("test.xml", xml)
}

fn root_of(xml: &str) -> NodeDef {
    let (mut document, report) = load(xml);
    report.finish().unwrap();
    document.trees.pop_first().unwrap().1.root.unwrap()
}

fn node(xml: &str) -> NodeDef {
    root_of(&v4(&tree("T", xml)))
}

fn old_node(xml: &str) -> NodeDef {
    root_of(&format!("<root>{}</root>", tree("T", xml)))
}

fn bindings(node: &NodeDef) -> Vec<Binding<'_>> {
    node.ports.iter().map(Port::binding).collect()
}

fn local(name: &str) -> Binding<'_> {
    Binding::Key(KeyRef { scope: KeyScope::Local, name })
}

#[test]
fn both_forms_name_a_type() {
    let root = node("<Control ID='Seq' name='any. thing'><Go/></Control>");
    assert_eq!((root.type_name.as_str(), root.category), ("Seq", Some(Category::Control)));
    assert_eq!(root.name.unwrap().as_str(), "any. thing");
    assert!(root.ports.is_empty());
    assert_eq!((root.children[0].type_name.as_str(), root.children[0].category), ("Go", None));
}

#[test]
fn ports_are_literals_or_keys() {
    let keys = node("<Go a='{k}' b=' {k} ' c='{=}' d='=' e='{@k}'/>");
    let top = Binding::Key(KeyRef { scope: KeyScope::Root, name: "k" });
    assert_eq!(bindings(&keys), [local("k"), local("k"), local("c"), local("d"), top]);
    let literals = node("<Go a='k' b='to {k}' c='{}' d='' e='${k}'/>");
    assert_eq!(bindings(&literals), ["k", "to {k}", "{}", "", "${k}"].map(Binding::Literal));
}

#[test]
fn subtree_ports_differ_by_version() {
    let call = "<SubTree ID='S' a='goal' b='{goal}' c='{=}'/>";
    assert_eq!(bindings(&node(call)), [Binding::Literal("goal"), local("goal"), local("c")]);
    assert_eq!(bindings(&old_node(call)), [local("goal"), local("goal"), local("c")]);
    assert_eq!(bindings(&node("<SubTree ID='S' a='='/>")), [Binding::Literal("=")]);
    assert_eq!(bindings(&old_node("<Go a='${k}'/>")), [local("k")]);

    assert_eq!(node("<SubTree ID='S' a='4'/>").ports[0].initial_value(), Value::Int(4));
    assert_eq!(
        old_node("<SubTreePlus ID='S' a='4'/>").ports[0].initial_value(),
        Value::Text("4".into())
    );
}

#[test]
fn flags_set_what_a_subtree_shares() {
    assert_eq!(node("<SubTree ID='S' _autoremap='false'/>").sharing, Sharing::Remapped);
    assert_eq!(node("<SubTree ID='S' _autoremap='true'/>").sharing, Sharing::Autoremap);
    assert_eq!(old_node("<SubTreePlus ID='S' __autoremap='1'/>").sharing, Sharing::Autoremap);
    assert_eq!(
        old_node("<SubTree ID='S' __shared_blackboard='true'/>").sharing,
        Sharing::Everything
    );
}

#[test]
fn conditions_come_in_the_order_of_evaluation() {
    let go = node("<Go _post='p' _while='w' _uid='3' _failureIf='f'/>");
    let conditions: Vec<_> = go.conditions.iter().map(|(it, code)| (*it, code.as_str())).collect();
    assert_eq!(
        conditions,
        [(Condition::FailureIf, "f"), (Condition::While, "w"), (Condition::Post, "p")]
    );
}

#[test]
fn a_missing_format_is_inferred() {
    assert_eq!(old_node("<Go/>").version, Version::V3);
    assert_eq!(old_node("<Seq><Go _skipIf='x'/></Seq>").version, Version::V4);
    let odd = format!("<root BTCPP_format='nine'>{}</root>", tree("T", "<Go/>"));
    assert_eq!(root_of(&odd).version, Version::V4);
}

#[test]
fn likely_slips_are_warnings() {
    let xml = format!("<root><Include/>{}</root>", tree("T", "<Go _skipif='x' _uid='1'/>"));
    let warnings = load(&xml).1.finish().unwrap();
    assert_eq!(warnings[0].kind(), &ErrorKind::MissingFormat(3));
    let meant: Vec<_> = warnings.iter().map(|it| it.suggestion()).collect();
    assert_eq!(meant, [None, Some("include"), Some("_skipIf")]);
}

#[test]
fn all_errors_come_at_once() {
    let nodes = "<Seq><Go ID='x'/><Action/><Action ID='A'><Go/></Action><Decorator ID='D'/>
        <Control ID='C'/><SubTree ID='S' _autoremap='yes'/></Seq>";
    let rest = "<BehaviorTree><Go/><Go/></BehaviorTree><TreeNodesModel/><TreeNodesModel/>";
    let expected = [
        "`<Go>` cannot have an `ID`; use `name` to label a node",
        "`<Action>` needs the attribute `ID`",
        "`A` takes no children, but has 1",
        "`D` takes exactly one child, but has 0",
        "`C` takes at least one child, but has 0",
        "bad value for `_autoremap`: invalid value: string \"yes\", expected true, false, 1 or 0",
        "`<BehaviorTree>` needs the attribute `ID`",
        "`BehaviorTree` takes exactly one child, but has 2",
        "a file can hold only one `<TreeNodesModel>`",
    ];
    assert_eq!(messages(load(&v4(&(tree("T", nodes) + rest))).1), expected);
    assert_eq!(kinds(load("<Root/>").1), [ErrorKind::ExpectedRoot]);
}

#[test]
fn names_follow_the_rules() {
    let cases = [
        ("<Action ID='a b'/>", NameError::Forbidden(' ')),
        ("<a.b/>", NameError::Forbidden('.')),
        ("<Root/>", NameError::Reserved),
        ("<Go x:y=''/>", NameError::Forbidden(':')),
        ("<Go 2nd=''/>", NameError::BadStart),
        (&format!("<{}/>", "a".repeat(257)), NameError::TooLong(256)),
    ];
    for (xml, expected) in cases {
        let found = kinds(load(&v4(&tree("Night watch", xml))).1);
        assert!(
            matches!(found[..], [ErrorKind::BadName { cause, .. }] if cause == expected),
            "{xml}"
        );
    }
}

#[test]
fn models_list_their_ports() {
    let (document, report) = load(&v4("<TreeNodesModel>
        <Action ID='Go' editable='true'>
            <input_port name='speed' type='double' default='1.5'> Metres &amp; more </input_port>
            <output_port name='at'/><inout_port name='a'/><bidirectional_port name='b'/>
            <MetadataFields/>
        </Action>
        <SubTree ID='Go'><input_port name='__shared_blackboard'/></SubTree>
    </TreeNodesModel>"));
    assert!(report.finish().unwrap().is_empty());
    let ports = &document.models["Go"].ports;
    let directions: Vec<_> = ports.iter().map(|port| port.direction).collect();
    assert_eq!(
        directions,
        [Direction::Input, Direction::Output, Direction::InOut, Direction::InOut]
    );
    assert_eq!(ports[0].type_name.as_ref().unwrap().as_str(), "double");
    assert_eq!(ports[0].default.as_ref().unwrap().binding(), Binding::Literal("1.5"));
    assert!(document.subtree_models["Go"].ports.is_empty());
}

#[test]
fn a_repeated_id_replaces_the_earlier_tree() {
    assert_eq!(
        root_of(&v4(&(tree("T", "<Old/>") + &tree("T", "<New/>")))).type_name.as_str(),
        "New"
    );
}

#[test]
fn the_entry_is_the_choice_the_main_tree_or_the_only_one() {
    let entry = |xml: &str, choice| {
        let (document, mut report) = load(xml);
        document
            .entry(choice, &mut report)
            .map(|tree| tree.id.owned())
            .ok_or_else(|| messages(report).concat())
    };
    let two = tree("A", "<Go/>") + &tree("B", "<Go/>");
    let with_main = format!("<root main_tree_to_execute='B'>{two}</root>");
    assert_eq!(entry(&with_main, Some("A")).unwrap(), "A");
    assert_eq!(entry(&with_main, None).unwrap(), "B");
    assert_eq!(entry(&v4("<BehaviorTree><Go/></BehaviorTree>"), None).unwrap(), "BehaviorTree");
    assert_eq!(entry(&with_main, Some("C")).unwrap_err(), "there is no tree `C`");
    assert!(entry(&v4(&two), None).unwrap_err().ends_with("there are A, B"));
    assert_eq!(entry(&v4(""), None).unwrap_err(), ErrorKind::NoTree.to_string());
}

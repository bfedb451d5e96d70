use std::collections::HashMap;

use super::error::EvalError;
use super::limits::MAX_NESTING;
use super::*;
use crate::xml::document::DocumentLoader;
use crate::xml::key::KeyScope;
use crate::xml::value::{Enums, Value, ValueType};
use Value::{Bool, Int, Real};

fn enums() -> Enums {
    let mut enums = Enums::default();
    enums.insert("RED", 7);
    enums
}

/// Entries are untyped, but for `hp`, an integer.
#[derive(Default)]
struct Board(HashMap<String, Value>);

impl Variables<String> for Board {
    fn get(&self, key: &String) -> Result<Value, AccessError> {
        self.0.get(key).cloned().ok_or(AccessError::Missing)
    }

    fn set(&mut self, key: &String, value: Value) -> Result<Value, AccessError> {
        self.get(key)?;
        self.create(key, value)
    }

    fn create(&mut self, key: &String, value: Value) -> Result<Value, AccessError> {
        let value = if key == "hp" { value.convert(ValueType::Int, &enums())? } else { value };
        self.0.insert(key.clone(), value.clone());
        Ok(value)
    }
}

fn compile(source: &str) -> Result<Script<String>, SpannedError> {
    Script::compile(source, &enums(), |key| key.name.to_owned())
}

pub(super) fn eval(source: &str) -> Result<Value, EvalError> {
    compile(source).unwrap().eval(&mut Board::default())
}

pub(super) fn text(text: &str) -> Value {
    Value::Text(text.into())
}

#[track_caller]
pub(super) fn gives(cases: &[(&str, Value)]) {
    for (source, value) in cases {
        assert_eq!(eval(source).as_ref(), Ok(value), "{source}");
    }
}

#[track_caller]
pub(super) fn are(truth: bool, sources: &[&str]) {
    gives(&sources.iter().map(|&source| (source, Bool(truth))).collect::<Vec<_>>());
}

#[track_caller]
pub(super) fn fails(source: &str, message: &str) {
    assert_eq!(eval(source).unwrap_err().to_string(), message);
}

#[track_caller]
fn refused(error: SyntaxError, sources: &[&str]) {
    for source in sources {
        assert_eq!(compile(source).unwrap_err().1, error, "{source}");
    }
}

#[test]
fn the_last_statement_is_the_result() {
    gives(&[("1; 2", Int(2)), (";;1;;", Int(1)), ("a := 1 b := 2\na + b", Int(3))]);
    refused(SyntaxError::Empty, &["", " \n", ";;"]);
}

#[test]
fn atoms() {
    gives(&[("42", Int(42)), ("0xfE", Int(254)), ("0x1e+1", Int(31)), ("((1))", Int(1))]);
    gives(&[("1.5", Real(1.5)), ("2e3", Real(2e3)), ("2.5E-1", Real(0.25))]);
    gives(&[(r"'a\n; é'", text(r"a\n; é")), ("''", text("")), ("\"it's\"", text("it's"))]);
    gives(&[("true + true + false", Int(2)), ("_a1 := 3; _a1", Int(3))]);
    refused(SyntaxError::BadNumber, &["3px", "0x", "1e", "1e999", "9223372036854775808"]);
    refused(SyntaxError::UnexpectedChar('.'), &["1.", ".5", "a.b"]);
    refused(SyntaxError::UnclosedText, &["'a"]);
}

#[test]
fn what_the_language_lacks_is_refused() {
    refused(SyntaxError::UnexpectedChar('%'), &["5 % 2"]);
    refused(SyntaxError::UnexpectedChar('['), &["a[0]"]);
    refused(SyntaxError::UnexpectedChar('@'), &["@"]);
    refused(SyntaxError::ExpectedValue, &["f()", "1 << 2", "1 // no", "1 +", "+1", "1)"]);
    refused(SyntaxError::Expected(')'), &["(1"]);
    refused(SyntaxError::Expected(':'), &["1 ? 2"]);
    refused(SyntaxError::NotAssignable, &["1 = 2", "a + b := 1"]);
}

#[test]
fn assignment_groups_rightwards() {
    gives(&[("a := b := 2; a + b", Int(4)), ("a := 1; a = 5; a", Int(5))]);
    gives(&[("a := 6; a += 2", Int(8)), ("a := 6; a -= 2; a", Int(4))]);
    gives(&[("a := 6; a *= 2; a", Real(12.0)), ("a := 6; a /= 4; a", Real(1.5))]);
    gives(&[("s := 'a'; s += 'b'; s", text("ab")), ("a := 0 ? 1 : 2; a", Int(2))]);
}

#[test]
fn only_colon_equals_creates_a_key() {
    for source in ["a", "a = 1", "a += 1", "a -= 1", "a *= 1", "a /= 1"] {
        fails(source, "`a`: it is not set, and only `:=` creates a key");
    }
}

#[test]
fn a_typed_entry_keeps_its_type() {
    gives(&[("hp := 8 / 2", Int(4)), ("hp := '12'", Int(12)), ("hp := 'RED'", Int(7))]);
    fails("hp := 3; hp /= 2", "`hp`: cannot convert \"1.5\" to an integer");
    assert_eq!(Int(2).convert(ValueType::Real, &enums()), Ok(Real(2.0)));
    assert_eq!(Real(2.5).convert(ValueType::Text, &enums()), Ok(text("2.5")));
    assert_eq!(text("False").convert(ValueType::Bool, &enums()), Ok(Bool(false)));
}

#[test]
fn a_ternary_evaluates_one_arm() {
    gives(&[("1 ? 2 : unset", Int(2)), ("0 ? unset : 3", Int(3)), ("0 || 1 ? 4 : 5", Int(4))]);
    gives(&[("0 ? 1 : 1 ? 2 : 3", Int(2)), ("1 ? 0 ? 1 : 2 : 3", Int(2))]);
}

#[test]
fn a_condition_is_a_number_or_text_that_reads_as_one() {
    let test = |source| compile(source).unwrap().test(&mut Board::default()).ok();
    assert_eq!(
        ["2", "0.0", "'true'", "'0'", "'x'"].map(test),
        [Some(true), Some(false), Some(true), Some(false), None]
    );
}

#[test]
fn enums_shadow_keys() {
    gives(&[("RED := 1; RED", Int(7))]);
}

#[test]
fn each_name_is_resolved_once() {
    let script =
        Script::compile("a + @a + a + RED", &enums(), |key| (key.scope, key.name.to_owned()));
    let keys: Vec<_> = script.unwrap().keys().cloned().collect();
    assert_eq!(keys, [(KeyScope::Local, "a".to_owned()), (KeyScope::Root, "a".to_owned())]);
}

#[test]
fn flat_chains_are_not_nesting() {
    gives(&[(&("1+".repeat(30_000) + "1"), Int(30_001)), (&("0?0:".repeat(15_000) + "1"), Int(1))]);
    are(true, &[&("1==".repeat(20_000) + "1")]);
    refused(SyntaxError::TooLong, &[&("1+".repeat(40_000) + "1")]);
}

#[test]
fn nesting_is_bounded() {
    let levels = [("1||1&&1==1|1&1+1*(", ")"), ("-", ""), ("a:=", ""), ("1?", ":0")];
    for (open, close) in levels {
        let nested = |depth| open.repeat(depth) + "1" + &close.repeat(depth);
        assert!(eval(&nested(MAX_NESTING)).is_ok());
        refused(SyntaxError::TooDeep, &[&nested(MAX_NESTING + 1)]);
    }
}

#[test]
fn an_error_points_into_the_attribute() {
    let xml = "<root><BehaviorTree><Go _while='a &amp;&amp;\n b &lt; %'/></BehaviorTree></root>";
    let (document, mut report) = DocumentLoader::default().load_str("a.xml", xml);
    let node = document.trees["BehaviorTree"].root.as_ref().unwrap();
    let source = &node.conditions[0].1;
    let compiled = Script::compile(source.as_str(), &enums(), |_| ());
    assert!(report.ok_script(source, compiled).is_none());
    assert_eq!(
        report.finish().unwrap_err().errors()[0].location().unwrap().to_string(),
        "a.xml:2:9"
    );
}

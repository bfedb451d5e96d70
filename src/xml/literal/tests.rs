use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::xml::value::Enums;

fn read<T: DeserializeOwned>(text: &str) -> Option<T> {
    let mut enums = Enums::default();
    enums.insert("RED", 7);
    parse(text, &enums).ok()
}

#[test]
fn booleans_have_eight_spellings() {
    assert_eq!(["1", "true", "True", "TRUE"].map(read), [Some(true); 4]);
    assert_eq!(["0", "false", "False", "FALSE"].map(read), [Some(false); 4]);
    assert_eq!(["2", "tRUE", "yes", ""].map(read::<bool>), [None; 4]);
}

#[test]
fn numbers_must_fit_their_type() {
    assert_eq!([" -1 ", "+3", "RED"].map(read::<i8>), [Some(-1), Some(3), Some(7)]);
    assert_eq!(["256", "-1", "1.5", "1px", ""].map(read::<u8>), [None; 5]);
    assert_eq!(read(&u64::MAX.to_string()), Some(u64::MAX));
    assert_eq!(read(&u128::MAX.to_string()), Some(u128::MAX));
    assert_eq!(
        ["2", "-.5", "1e3", "1,5"].map(read::<f32>),
        [Some(2.0), Some(-0.5), Some(1e3), None]
    );
}

#[test]
fn strings_are_taken_as_written() {
    for text in [" a;b ", "json:[1]", "12", ""] {
        assert_eq!(read::<String>(text).as_deref(), Some(text));
    }
}

#[test]
fn lists_split_on_semicolons() {
    assert_eq!(read("1; 2;3;"), Some(vec![1, 2, 3]));
    assert_eq!(read::<Vec<String>>("a;;b").unwrap(), ["a", "", "b"]);
    assert_eq!(read(""), Some(Vec::<u8>::new()));
    assert_eq!(read::<Vec<u8>>("1;x"), None);
}

#[test]
fn structs_take_their_fields_in_order() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Point {
        x: f64,
        y: f64,
    }
    assert_eq!(read("1;2.5"), Some(Point { x: 1.0, y: 2.5 }));
    assert_eq!(read(r#"json:{"y":2,"x":1}"#), Some(Point { x: 1.0, y: 2.0 }));
    assert_eq!(["1", "1;2;3"].map(read::<Point>), [None, None]);
}

#[test]
fn json_follows_its_prefix() {
    assert_eq!(read("json:[[1],[2,3]]"), Some(vec![vec![1], vec![2, 3]]));
    assert_eq!(read(r#"json:{"a":1}"#), Some(BTreeMap::from([("a".to_owned(), 1)])));
    assert_eq!(["json:[\"a\"", "json:[] x"].map(read::<Vec<String>>), [None, None]);
}

#[test]
fn statuses_are_upper_case() {
    use Status::*;
    let words = ["RUNNING", "SUCCESS", "FAILURE", "SKIPPED"];
    assert_eq!(words.map(read), [Running, Success, Failure, Skipped].map(Some));
    assert_eq!(read::<Status>("success"), None);
}

#[test]
fn an_option_is_none_when_empty() {
    assert_eq!(
        ["", "4", "json:null"].map(read::<Option<u8>>),
        [Some(None), Some(Some(4)), Some(None)]
    );
}

#[test]
fn an_untyped_literal_is_an_integer_a_real_or_text() {
    let values =
        ["4", "4.5", "nan"].map(|text| read::<serde_json::Value>(text).unwrap().to_string());
    assert_eq!(values, ["4", "4.5", "\"nan\""]);
}

#[test]
fn a_recursive_type_cannot_overflow_the_stack() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Nest(Vec<Nest>);
    assert_eq!(read::<Nest>("x"), None);
    assert_eq!(read::<Nest>(&format!("json:{}", "[".repeat(100_000))), None);
}

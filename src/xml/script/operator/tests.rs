use crate::xml::script::error::EvalError;
use crate::xml::script::tests::{are, eval, fails, gives, text};
use crate::xml::value::Value::{Int, Real};

#[test]
fn logic_does_not_short_circuit() {
    are(true, &["1 || 0", "0 || 0.5", "2 && 1", "1 || 0 && 0", "1 == 1 && 2 == 2"]);
    are(false, &["0 || 0", "1 && 0", "0 && 1"]);
    gives(&[("1 || (a := 5); a", Int(5)), ("0 && (a := 6); a", Int(6))]);
}

#[test]
fn comparisons() {
    are(true, &["1 == 1", "1 != 2", "1 < 2", "2 > 1", "1 <= 1", "1 >= 1", "1 <= 2", "2 >= 1"]);
    are(false, &["1 == 2", "1 != 1", "1 < 1", "1 > 1", "2 <= 1", "1 >= 2", "0/0 == 0/0"]);
    are(true, &["'a' == 'a'", "'a' < 'b'", "'10' < '9'", "'1' != '1.0'"]);
}

#[test]
fn comparisons_chain() {
    are(true, &["1 < 2 < 3", "3 > 2 > 1", "2 == 2 == 2", "a := 0; 0 < (a += 1) < 2"]);
    are(false, &["1 < 3 < 2", "2 < 1 < 3", "(3 > 2) > 1"]);
}

#[test]
fn equality_has_a_tolerance() {
    are(true, &["0.1 + 0.2 == 0.3", "1 == 1.0000001", "1 != 1.0000002", "1/0 == 1/0"]);
}

#[test]
fn text_is_converted_to_compare_with_a_number() {
    are(true, &["'true' == 1", "0 == 'false'", "'RED' == 7", "'2.5' > 2", "10 > '9'"]);
    fails("'x' == 1", "cannot convert \"x\" to a real number");
}

#[test]
fn bit_operators() {
    gives(&[("6 | 3", Int(7)), ("6 ^ 3", Int(5)), ("6 & 3", Int(2)), ("6.0 & 3", Int(2))]);
    gives(&[
        ("1 | 1 ^ 1", Int(0)),
        ("1 ^ 1 | 1", Int(1)),
        ("4 | 6 & 3", Int(6)),
        ("2 & 1 + 1", Int(2)),
    ]);
    are(true, &["6 & 3 == 2", "3 == 1 | 2"]);
    fails("1.5 | 1", "cannot convert \"1.5\" to an integer");
    fails("1 & '1'", "cannot convert \"1\" to an integer");
}

#[test]
fn arithmetic() {
    gives(&[("5 - 2 - 1", Int(2)), ("1 + 0.5", Real(1.5)), ("1 + 2 * 3", Real(7.0))]);
    gives(&[("7 / 2", Real(3.5)), ("8 / 2 * 2", Real(8.0)), ("1 / 0", Real(f64::INFINITY))]);
    gives(&[("9223372036854775807 + 1", Real(2f64.powi(63)))]);
    fails("'a' * 2", "`*` cannot combine text and an integer");
    fails("'a' - 'b'", "`-` cannot combine text and text");
}

#[test]
fn joining() {
    gives(&[("'a' + 'b'", text("ab")), ("'a' .. 'b'", text("ab")), ("'a'..1.5", text("a1.5"))]);
    gives(&[("1..'a'", text("1a")), ("1 + 2 .. 'a'", text("3a")), ("'a' .. 2 * 3", text("a6"))]);
    fails("'a' + 1", "`+` cannot combine text and an integer");
    fails("1..2", "`..` cannot combine an integer and an integer");
}

#[test]
fn prefixes_take_numbers_only() {
    gives(&[("-2", Int(-2)), ("1 - -1.5", Real(2.5)), ("~5", Int(-6)), ("!0 + 1", Int(2))]);
    are(false, &["!2", "!true", "!!0"]);
    for operator in ["-", "~", "!"] {
        assert_eq!(eval(&format!("{operator}'1'")), Err(EvalError::Operand(operator)));
    }
}

#[test]
fn text_cannot_grow_without_bound() {
    assert_eq!(eval(&format!("s := 'x'; {}", "s += s;".repeat(100))), Err(EvalError::TextTooLong));
}

//! What the compiler makes of large trees, and of mistakes.

mod large;

#[test]
fn mistakes_get_errors_that_say_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

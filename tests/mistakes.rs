//! What the compiler makes of mistakes. After a change of compiler or of a type's name, refresh the
//! expected messages with `TRYBUILD=overwrite`, and read them.

#[test]
fn mistakes_get_errors_that_say_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

//! Tries the checker on made-up crates, so that it is known to be able to fail.

use super::circles::{among_files, within_folders};
use super::imports::{self, Import};

fn imports_of(files: &[(&str, &str)]) -> Vec<Import> {
    let read = |wanted: &str| {
        files.iter().find(|(name, _)| wanted == format!("src/{name}")).map(|it| it.1.to_owned())
    };
    imports::of_crate("src/lib.rs", &read)
}

/// What `code` imports as the file `user.rs` of a small crate that has no other imports.
fn used_by(code: &str) -> Vec<String> {
    let root = "mod shop; mod user; pub use self::shop::Item as Ware;
        mod kit { pub use crate::shop::*; pub use crate::user::*; }";
    let imports = imports_of(&[
        ("lib.rs", root),
        ("shop/mod.rs", "pub mod item; mod price; pub use {item::Item, price::price};"),
        (
            "shop/item.rs",
            "pub enum Item { Axe } macro_rules! sell { () => {} } pub(crate) use sell;",
        ),
        ("shop/price.rs", "pub fn price() {}"),
        ("user.rs", code),
        ("user/child.rs", "pub struct Child;"),
    ]);
    imports.iter().map(|it| format!("{} of {}", it.name, it.to)).collect()
}

#[test]
fn a_path_leads_to_the_file_that_defines_the_item() {
    for code in [
        "use crate::shop::item::Item;",
        "use super::shop::{Item as _};",
        "use crate::Ware;",
        "use crate::shop::Item::*;",
        "use crate::shop::{self as store}; type A = Vec<store::Item>;",
        "pub use crate::Ware; fn f(_: Ware) {}",
        "use crate::kit::*; fn f() { Item::Axe; }",
        "fn f() { use crate::Ware; }",
        "mod inner { impl super::super::Ware {} }",
        "fn f() { vec![(crate::Ware::Axe, 1)]; }",
        "fn f() { vec![crate::Ware::<u8>::Axe]; }",
        "macro_rules! m { () => { use $crate::shop::{Item}; } }",
        "#[serde(from = \"crate::Ware\")] struct A;",
    ] {
        assert_eq!(used_by(code), ["Item of src/shop/item.rs"], "{code}");
    }
    for code in [
        "use crate::shop::price;",
        "use crate::kit::*; fn f() { let price = price(); }",
        "use crate::kit::*; fn f(price: u8) {} fn g() { |price| 1; price(); }",
    ] {
        assert_eq!(used_by(code), ["price of src/shop/price.rs"], "{code}");
    }
    for code in ["mod child; type A = child::Child;", "mod child; use self::child::Child;"] {
        assert_eq!(used_by(code), ["Child of src/user/child.rs"], "{code}");
    }
    assert_eq!(used_by("crate::shop::item::sell!();"), ["sell of src/shop/item.rs"]);
}

#[test]
fn what_uses_nothing_is_no_import() {
    for code in [
        "mod child; pub(crate) use self::child::Child; pub use crate::Ware;",
        "/// [`crate::Ware`]\nfn f() { /* crate::Ware */ \"crate::Ware\"; }",
        "#[cfg(test)] mod tests { use crate::Ware; } #[cfg(test)] mod elsewhere;",
        "pub(in crate::shop) fn f() {}",
        "use crate::kit::*; fn f(_: Unknown) {}",
        "use crate::kit::*; struct Item; fn f(_: Item) {}",
        "use crate::kit::*; use other::Item; fn f(_: Item) {}",
        "use crate::kit::*; fn f(price: u8) { price; dbg!(price); }",
        "use crate::kit::*; fn f() { dbg!(a.price(), A { price: 1 }); }",
    ] {
        assert_eq!(used_by(code), [""; 0], "{code}");
    }
}

#[test]
fn a_failure_shows_a_shortest_circle_and_its_names() {
    let imports = imports_of(&[
        ("lib.rs", "mod a; mod b; mod c; mod outside;"),
        ("a.rs", "pub struct A(crate::b::B);"),
        ("b.rs", "pub struct B(crate::c::C, crate::c::D);"),
        ("c.rs", "pub struct C(crate::a::A); pub struct D(crate::b::B);"),
        ("outside.rs", "use crate::a::A;"),
    ]);
    let expected = "src/a.rs, src/b.rs, src/c.rs reach each other. A shortest circle:
  src/b.rs -> src/c.rs: C, D
  src/c.rs -> src/b.rs: B
";
    assert_eq!(among_files(&imports), [expected]);
}

#[test]
fn a_parent_and_its_child_can_make_a_circle() {
    let imports = imports_of(&[
        ("lib.rs", "mod a;"),
        ("a/mod.rs", "mod b; struct A(b::B);"),
        ("a/b.rs", "pub struct B(super::A);"),
    ]);
    assert_eq!((among_files(&imports).len(), within_folders(&imports).len()), (1, 1));
}

#[test]
fn a_folder_can_be_in_a_circle_that_none_of_its_files_is_in() {
    let imports = imports_of(&[
        ("lib.rs", "mod top;"),
        ("top/mod.rs", "mod inner; mod middle;"),
        ("top/inner/mod.rs", "pub mod high; pub mod low;"),
        ("top/inner/high.rs", "use crate::top::middle::Middle;"),
        ("top/inner/low.rs", "pub struct Low;"),
        ("top/middle.rs", "pub struct Middle(super::inner::low::Low);"),
    ]);
    let expected = "src/top/inner/, src/top/middle.rs reach each other. A shortest circle:
  src/top/inner/high.rs -> src/top/middle.rs: Middle
  src/top/middle.rs -> src/top/inner/low.rs: Low
";
    assert_eq!(among_files(&imports), [""; 0]);
    assert_eq!(within_folders(&imports), [expected]);
}

#[test]
fn two_routes_to_one_file_are_no_circle() {
    let imports = imports_of(&[
        ("lib.rs", "mod a; mod b; use {a::A, b::B};"),
        ("a.rs", "pub struct A(crate::b::B);"),
        ("b.rs", "pub struct B;"),
    ]);
    assert_eq!(imports.len(), 3);
    assert_eq!([among_files(&imports), within_folders(&imports)].concat(), [""; 0]);
}

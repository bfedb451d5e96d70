use super::parse::XmlError;
use super::*;
use crate::xml::diagnostic::{ErrorKind, Limit};
use crate::xml::limits::Limits;
use crate::xml::source::{SourceId, Text};

fn read(bytes: impl AsRef<[u8]>) -> Result<Element, XmlError> {
    parse(&Decoded::from_bytes(bytes.as_ref()), SourceId(0), &Limits::default(), &mut 0)
}

fn value(bytes: impl AsRef<[u8]>) -> String {
    read(bytes).unwrap().take("v").unwrap().owned()
}

fn fault(bytes: impl AsRef<[u8]>) -> (usize, ErrorKind) {
    let (span, kind) = read(bytes).unwrap_err();
    (span.start, kind)
}

#[test]
fn utf_16_needs_no_byte_order_mark() {
    for text in ["<a v='é🌲'/>", "\u{feff}<a v='é🌲'/>", "\n<?xml version='1.0'?><a v='é🌲'/>"]
    {
        assert_eq!(value(text), "é🌲");
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(value(text.encode_utf16().flat_map(order).collect::<Vec<_>>()), "é🌲");
        }
    }
}

#[test]
fn a_declaration_names_the_encoding() {
    for label in ["ISO-8859-1", "latin1", "latin-1", "windows-1252"] {
        let head = format!("<?xml version='1.0' encoding='{label}'?>");
        assert_eq!(value([head.as_bytes(), b"<a v='caf\xe9'/>"].concat()), "café");
    }
}

#[test]
fn a_stale_declaration_yields_to_the_bytes() {
    assert_eq!(value("<?xml version='1.0' encoding='UTF-16'?><a v='é'/>"), "é");
    assert_eq!(value("\u{feff}<?xml version='1.0' encoding='latin1'?><a v='é'/>"), "é");
}

#[test]
fn invalid_bytes_matter_only_in_tags() {
    assert_eq!(value(b"<!-- caf\xe9 --><a v='x'/>"), "x");
    assert_eq!(fault(b"<a v='caf\xe9'/>"), (9, ErrorKind::Encoding("UTF-8")));
}

#[test]
fn line_ends_become_line_feeds() {
    assert_eq!(value("<a v='1\r\n2\r3\n4'/>"), "1\n2\n3\n4");
}

#[test]
fn raw_operators_stand_for_themselves() {
    assert_eq!(value("<a v='x && y < 1 > z &b; &#xd800; &'/>"), "x && y < 1 > z &b; &#xd800; &");
    assert_eq!(
        value("<a v='&amp;&amp; && &lt;&gt;&quot;&apos;&#65;&#xe9; &amp;lt;'/>"),
        "&& && <>\"'Aé &lt;"
    );
}

#[test]
fn comments_and_instructions_are_passed_over() {
    let top =
        read("<!DOCTYPE a><!-- <b> -- && --><a> x & <?pi?>&lt;<![CDATA[<y>]]><c/></a >\u{1a}")
            .unwrap();
    assert_eq!(top.children.len(), 1);
}

#[test]
fn spans_cover_what_was_written() {
    let text = "<é>\n <b  k = \"&lt;v\" e=''/></é>";
    let top = read(text).unwrap();
    let written = |it: &Text| &text[it.span.start..it.span.end];
    let Element { tag, attributes, .. } = &top.children[0];
    let parts = [tag, &attributes[0].name, &attributes[0].value, &attributes[1].value];
    assert_eq!(parts.map(written), ["b", "k", "&lt;v", ""]);
}

#[test]
fn broken_xml_is_located() {
    let (expected, found) = ("b".to_owned(), "a".to_owned());
    assert_eq!(fault("<a><b></a>"), (8, ErrorKind::MismatchedTag { expected, found }));
    assert_eq!(fault("<a><b>"), (4, ErrorKind::Unclosed("b".to_owned())));
    assert_eq!(fault("<a/><b/>"), (5, ErrorKind::ExpectedRoot));
    assert_eq!(fault(""), (0, ErrorKind::ExpectedRoot));
    let cases =
        [("<a v=1/>", 5), ("<a v='' v=''/>", 8), ("<a><b v='/></a>", 3), ("</a>", 2), ("<>", 1)];
    for (text, offset) in cases {
        assert!(matches!(fault(text), (at, ErrorKind::Malformed(_)) if at == offset), "{text}");
    }
}

#[test]
fn entity_declarations_are_refused() {
    let bomb = r#"<!DOCTYPE a [<!ENTITY x "ha"><!ENTITY y "&x;&x;&x;">]><a v="&y;"/>"#;
    assert_eq!(fault(bomb), (0, ErrorKind::EntityDeclaration));
}

#[test]
fn nesting_and_attributes_are_bounded() {
    let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
    assert!(read(nested(256)).is_ok());
    assert_eq!(fault(nested(257)).1, ErrorKind::LimitExceeded { limit: Limit::Nesting, max: 256 });

    let wide =
        |count| format!("<a {}/>", (0..count).map(|n| format!("k{n}='' ")).collect::<String>());
    assert!(read(wide(256)).is_ok());
    assert_eq!(fault(wide(257)).1, ErrorKind::LimitExceeded { limit: Limit::Attributes, max: 256 });
}

//! From text to elements.

use quick_xml::Reader;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use super::{Attribute, Decoded, Element};
use crate::xml::diagnostic::{ErrorKind, Limit};
use crate::xml::entity::unescape;
use crate::xml::limits::Limits;
use crate::xml::source::{SourceId, Span, Text};

/// The first error in a file. What follows broken XML cannot be trusted, so there is no second.
pub(crate) type XmlError = (Span, ErrorKind);

/// Returns the top element. `elements` counts those of the whole load.
pub(crate) fn parse(
    input: &Decoded,
    source: SourceId,
    limits: &Limits,
    elements: &mut usize,
) -> Result<Element, XmlError> {
    XmlParser { input, source, limits, elements, open: Vec::new(), top: None }.run()
}

struct XmlParser<'a> {
    input: &'a Decoded,
    source: SourceId,
    limits: &'a Limits,
    elements: &'a mut usize,
    open: Vec<Element>,
    top: Option<Element>,
}

impl XmlParser<'_> {
    fn run(mut self) -> Result<Element, XmlError> {
        let text = &*self.input.text;
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        config.allow_dangling_amp = true;
        // End tags are matched here, where their places are known.
        config.allow_unmatched_ends = true;
        config.check_end_names = false;
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| {
                let reason = match error {
                    quick_xml::Error::Syntax(error) => error.to_string(),
                    other => other.to_string(),
                };
                (self.point(reader.error_position() as usize), ErrorKind::Malformed(reason))
            })?;
            match event {
                Event::Start(tag) => self.open(&tag)?,
                Event::Empty(tag) => {
                    self.open(&tag)?;
                    self.close(tag.name().0)?;
                }
                Event::End(tag) => self.close(tag.name().0)?,
                Event::DocType(body) if body.contains("<!ENTITY") => {
                    return Err((self.point(start), ErrorKind::EntityDeclaration));
                }
                Event::Eof => break,
                // Text is only ever a description.
                _ => {}
            }
        }
        if let Some(Element { tag, .. }) = self.open.pop() {
            return Err((tag.span, ErrorKind::Unclosed(tag.owned())));
        }
        self.top.ok_or((self.source.span(0..0), ErrorKind::ExpectedRoot))
    }

    fn open(&mut self, tag: &BytesStart<'_>) -> Result<(), XmlError> {
        let name = self.name(tag.name().0);
        let here = |kind| (name.span, kind);
        if let Some(encoding) = self.input.damaged
            && let Some(offset) = tag.find(char::REPLACEMENT_CHARACTER)
        {
            return Err((self.point(name.span.start + offset), ErrorKind::Encoding(encoding)));
        }
        if name.value.is_empty() {
            return Err(here(ErrorKind::Malformed("expected a name after `<`".to_owned())));
        }
        if self.top.is_some() {
            return Err(here(ErrorKind::ExpectedRoot));
        }
        *self.elements += 1;
        self.limits.check(Limit::Elements, *self.elements).map_err(here)?;
        self.limits.check(Limit::Nesting, self.open.len() + 1).map_err(here)?;

        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| self.bad_attribute(name.span, &error))?;
            self.limits.check(Limit::Attributes, attributes.len() + 1).map_err(here)?;
            let raw = &*attribute.value;
            let value = Text { value: unescape(raw).into(), span: self.span_of(raw) };
            attributes.push(Attribute { name: self.name(attribute.key.0), value });
        }
        self.open.push(Element { tag: name, attributes, children: Vec::new() });
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), XmlError> {
        let Some(element) = self.open.pop() else {
            let kind = ErrorKind::Malformed(format!("`</{name}>` closes nothing"));
            return Err((self.span_of(name), kind));
        };
        if element.tag.as_str() != name {
            let (expected, found) = (element.tag.owned(), name.to_owned());
            return Err((self.span_of(name), ErrorKind::MismatchedTag { expected, found }));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(element),
            None => self.top = Some(element),
        }
        Ok(())
    }

    fn bad_attribute(&self, tag: Span, error: &AttrError) -> XmlError {
        let (offset, reason) = match *error {
            AttrError::ExpectedName(at) => (at, "expected an attribute's name"),
            AttrError::ExpectedEq(at) => (at, "expected `=` after an attribute's name"),
            AttrError::ExpectedValue(at) => (at, "expected a value after `=`"),
            AttrError::UnquotedValue(at) => (at, "a value must be in straight quotes"),
            AttrError::ExpectedQuote(at, _) => (at, "a value has no closing quote"),
            AttrError::Duplicated(at, _) => (at, "this attribute is given twice"),
        };
        (self.point(tag.start + offset), ErrorKind::Malformed(reason.to_owned()))
    }

    fn name(&self, name: &str) -> Text {
        Text { value: name.into(), span: self.span_of(name) }
    }

    /// The place of `part`, which the reader borrowed from the input.
    fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.input.text.as_ptr().addr();
        self.source.span(start..start + part.len())
    }

    /// The place of the character that holds the byte at `offset`.
    fn point(&self, offset: usize) -> Span {
        let start = self.input.text.floor_char_boundary(offset);
        self.source.span(start..start)
    }
}

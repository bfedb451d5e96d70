//! From the text of a script to tokens.

use std::ops::Range;

use super::error::{SpannedError, SyntaxError};
use super::operator::{Assignment, Comparison, Infix, Prefix};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Int(i64),
    Real(f64),
    Bool(bool),
    Text(&'a str),
    Name(&'a str),
    Prefix(Prefix),
    /// `-` is always this, and the parser tells when it is a prefix.
    Infix(Infix),
    Compare(Comparison),
    Assign(Assignment),
    Punctuation(char),
    End,
}

pub(super) type Spanned<'a> = (Token<'a>, Range<usize>);

/// Longest first, so that the first match is the right one.
const OPERATORS: &[(&str, Token<'static>)] = &[
    (":=", Token::Assign(Assignment::Create)),
    ("+=", Token::Assign(Assignment::Update(Infix::Add))),
    ("-=", Token::Assign(Assignment::Update(Infix::Subtract))),
    ("*=", Token::Assign(Assignment::Update(Infix::Multiply))),
    ("/=", Token::Assign(Assignment::Update(Infix::Divide))),
    ("==", Token::Compare(Comparison::Equal)),
    ("!=", Token::Compare(Comparison::NotEqual)),
    ("<=", Token::Compare(Comparison::LessOrEqual)),
    (">=", Token::Compare(Comparison::GreaterOrEqual)),
    ("||", Token::Infix(Infix::Or)),
    ("&&", Token::Infix(Infix::And)),
    ("..", Token::Infix(Infix::Join)),
    ("=", Token::Assign(Assignment::Set)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("|", Token::Infix(Infix::BitOr)),
    ("^", Token::Infix(Infix::BitXor)),
    ("&", Token::Infix(Infix::BitAnd)),
    ("+", Token::Infix(Infix::Add)),
    ("-", Token::Infix(Infix::Subtract)),
    ("*", Token::Infix(Infix::Multiply)),
    ("/", Token::Infix(Infix::Divide)),
    ("~", Token::Prefix(Prefix::Complement)),
    ("!", Token::Prefix(Prefix::Not)),
];

pub(super) fn tokens(source: &str) -> Result<Vec<Spanned<'_>>, SpannedError> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = source.len() - rest.len();
        let (length, token) = scan(first, rest);
        let span = start..start + length;
        tokens.push((token.map_err(|error| (span.clone(), error))?, span));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// The length of the token that `rest` begins with, and its meaning.
fn scan(first: char, rest: &str) -> (usize, Result<Token<'_>, SyntaxError>) {
    if let Some(&(symbol, token)) = OPERATORS.iter().find(|(symbol, _)| rest.starts_with(symbol)) {
        return (symbol.len(), Ok(token));
    }
    match first {
        '(' | ')' | '?' | ':' | ';' => (1, Ok(Token::Punctuation(first))),
        '\'' | '"' => match rest[1..].split_once(first) {
            Some((text, _)) => (text.len() + 2, Ok(Token::Text(text))),
            None => (rest.len(), Err(SyntaxError::UnclosedText)),
        },
        '0'..='9' => {
            let numeral = &rest[..numeral_end(rest)];
            (numeral.len(), number(numeral).ok_or(SyntaxError::BadNumber))
        }
        _ if first.is_alphabetic() || matches!(first, '_' | '@') => {
            let word = &rest[..word_end(rest, first.len_utf8())];
            let token = match word {
                "@" => Err(SyntaxError::UnexpectedChar(first)),
                "true" => Ok(Token::Bool(true)),
                "false" => Ok(Token::Bool(false)),
                name => Ok(Token::Name(name)),
            };
            (word.len(), token)
        }
        _ => (first.len_utf8(), Err(SyntaxError::UnexpectedChar(first))),
    }
}

fn word_end(text: &str, from: usize) -> usize {
    let rest = text[from..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    text.len() - rest.len()
}

/// Takes in any letters that touch the digits, so that `3px` is an error and not two statements.
fn numeral_end(text: &str) -> usize {
    let mut end = word_end(text, 0);
    if text.starts_with("0x") || text.starts_with("0X") {
        return end;
    }
    if let [b'.', b'0'..=b'9', ..] = text.as_bytes()[end..] {
        end = word_end(text, end + 1);
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = text.as_bytes()[end - 1..] {
        end = word_end(text, end + 1);
    }
    end
}

fn number(numeral: &str) -> Option<Token<'static>> {
    if let Some(hex) = numeral.strip_prefix("0x").or_else(|| numeral.strip_prefix("0X")) {
        i64::from_str_radix(hex, 16).ok().map(Token::Int)
    } else if numeral.contains(['.', 'e', 'E']) {
        numeral.parse().ok().filter(|real: &f64| real.is_finite()).map(Token::Real)
    } else {
        numeral.parse().ok().map(Token::Int)
    }
}

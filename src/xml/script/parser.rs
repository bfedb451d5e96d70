//! From tokens to instructions, in one pass, by precedence climbing.

use std::collections::HashMap;

use super::error::{SpannedError, SyntaxError};
use super::lexer::{self, Spanned, Token};
use super::limits::{MAX_LENGTH, MAX_NESTING};
use super::machine::Instruction;
use super::operator::{Comparison, Infix, Prefix};
use crate::xml::value::{Enums, Value};

/// Returns the code, and the names of the variables that it refers to by number.
pub(super) fn parse<'a>(
    source: &'a str,
    enums: &Enums,
) -> Result<(Vec<Instruction>, Vec<&'a str>), SpannedError> {
    if source.len() > MAX_LENGTH {
        return Err((0..source.len(), SyntaxError::TooLong));
    }
    let mut parser = ScriptParser {
        tokens: &lexer::tokens(source)?,
        end: source.len(),
        enums,
        depth: 0,
        code: Vec::new(),
        names: Vec::new(),
        numbers: HashMap::new(),
    };
    parser.statements()?;
    Ok((parser.code, parser.names))
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Ternary,
    Or,
    And,
    Comparison,
    BitOr,
    BitAnd,
    Sum,
    Product,
}

impl Precedence {
    fn of(operator: Infix) -> Self {
        match operator {
            Infix::Or => Self::Or,
            Infix::And => Self::And,
            Infix::BitOr | Infix::BitXor => Self::BitOr,
            Infix::BitAnd => Self::BitAnd,
            Infix::Add | Infix::Subtract | Infix::Join => Self::Sum,
            Infix::Multiply | Infix::Divide => Self::Product,
        }
    }
}

struct ScriptParser<'a, 'p> {
    /// Those that are yet to be read.
    tokens: &'p [Spanned<'a>],
    end: usize,
    enums: &'p Enums,
    depth: usize,
    code: Vec<Instruction>,
    names: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

type Parsed = Result<(), SpannedError>;

impl<'a> ScriptParser<'a, '_> {
    fn statements(&mut self) -> Parsed {
        loop {
            while self.eat(';') {}
            match (self.peek(), self.code.is_empty()) {
                (Token::End, true) => return Err(self.fault(SyntaxError::Empty)),
                (Token::End, false) => return Ok(()),
                (_, true) => {}
                (_, false) => self.code.push(Instruction::Discard),
            }
            self.expression()?;
        }
    }

    fn expression(&mut self) -> Parsed {
        if let [(Token::Name(name), _), (Token::Assign(how), _), ref rest @ ..] = *self.tokens {
            self.tokens = rest;
            let variable = self.variable(name);
            self.nested(Self::expression)?;
            self.code.push(Instruction::Assign(how, variable));
            return Ok(());
        }
        self.ternary()?;
        match self.peek() {
            Token::Assign(_) => Err(self.fault(SyntaxError::NotAssignable)),
            _ => Ok(()),
        }
    }

    /// A loop takes `a ? b : c ? d : e`, so that a long table of cases does not count as nesting.
    fn ternary(&mut self) -> Parsed {
        let mut exits = Vec::new();
        self.tighter_than(Precedence::Ternary)?;
        while self.eat('?') {
            let test = self.reserve();
            self.nested(Self::expression)?;
            self.expect(':')?;
            exits.push(self.reserve());
            self.code[test] = Instruction::JumpUnless(self.code.len());
            self.tighter_than(Precedence::Ternary)?;
        }
        for exit in exits {
            self.code[exit] = Instruction::Jump(self.code.len());
        }
        Ok(())
    }

    fn tighter_than(&mut self, floor: Precedence) -> Parsed {
        self.operand()?;
        loop {
            match self.peek() {
                Token::Infix(operator) if Precedence::of(operator) > floor => {
                    self.advance();
                    self.tighter_than(Precedence::of(operator))?;
                    self.code.push(Instruction::Infix(operator));
                }
                Token::Compare(first) if Precedence::Comparison > floor => self.chain(first)?,
                _ => return Ok(()),
            }
        }
    }

    /// The rest of `a < b <= c`, after `a`.
    fn chain(&mut self, mut comparison: Comparison) -> Parsed {
        let mut links = Vec::new();
        loop {
            self.advance();
            self.tighter_than(Precedence::Comparison)?;
            let Token::Compare(next) = self.peek() else {
                break;
            };
            links.push((self.reserve(), comparison));
            comparison = next;
        }
        self.code.push(Instruction::Compare(comparison));
        for (link, comparison) in links {
            self.code[link] = Instruction::Link(comparison, self.code.len());
        }
        Ok(())
    }

    fn operand(&mut self) -> Parsed {
        let instruction = match self.peek() {
            Token::Prefix(operator) => return self.prefixed(operator),
            Token::Infix(Infix::Subtract) => return self.prefixed(Prefix::Negate),
            Token::Punctuation('(') => {
                self.advance();
                self.nested(Self::expression)?;
                return self.expect(')');
            }
            Token::Int(int) => Instruction::Push(Value::Int(int)),
            Token::Real(real) => Instruction::Push(Value::Real(real)),
            Token::Bool(flag) => Instruction::Push(Value::Bool(flag)),
            Token::Text(text) => Instruction::Push(Value::Text(text.into())),
            Token::Name(name) => match self.enums.get(name) {
                Some(constant) => Instruction::Push(Value::Int(constant)),
                None => Instruction::Load(self.variable(name)),
            },
            _ => return Err(self.fault(SyntaxError::ExpectedValue)),
        };
        self.advance();
        self.code.push(instruction);
        Ok(())
    }

    fn prefixed(&mut self, operator: Prefix) -> Parsed {
        self.advance();
        self.nested(Self::operand)?;
        self.code.push(Instruction::Prefix(operator));
        Ok(())
    }

    /// Every recursion that the input could repeat without end passes through here.
    fn nested(&mut self, rule: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_NESTING {
            return Err(self.fault(SyntaxError::TooDeep));
        }
        self.depth += 1;
        rule(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn variable(&mut self, name: &'a str) -> usize {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    /// Makes room for a jump whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.code.push(Instruction::Jump(usize::MAX));
        self.code.len() - 1
    }

    fn peek(&self) -> Token<'a> {
        self.tokens.first().map_or(Token::End, |&(token, _)| token)
    }

    fn advance(&mut self) {
        self.tokens = &self.tokens[1..];
    }

    fn eat(&mut self, punctuation: char) -> bool {
        let found = self.peek() == Token::Punctuation(punctuation);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punctuation: char) -> Parsed {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.fault(SyntaxError::Expected(punctuation)))
        }
    }

    fn fault(&self, error: SyntaxError) -> SpannedError {
        (self.tokens.first().map_or(self.end..self.end, |(_, span)| span.clone()), error)
    }
}

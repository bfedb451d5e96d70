//! The stack machine. The parser's code has two properties that it relies on:
//!
//! 1. Each expression leaves exactly one value on the stack, whichever way its jumps go.
//! 2. Jumps only go forwards, so a script ends within its own length.

use smallvec::SmallVec;

use super::error::EvalError;
use super::operator::{Assignment, Comparison, Infix, Prefix};
use super::variables::{Variable, Variables};
use crate::xml::value::{Enums, Value};

#[derive(Clone, Debug)]
pub(super) enum Instruction {
    Push(Value),
    /// Pushes the variable with this number.
    Load(usize),
    /// Writes the top value to the variable with this number, and leaves what was stored.
    Assign(Assignment, usize),
    Prefix(Prefix),
    Infix(Infix),
    Compare(Comparison),
    /// A comparison that another follows. If it holds, it leaves its right operand for that one.
    /// If not, it leaves false and jumps past the chain.
    Link(Comparison, usize),
    Jump(usize),
    JumpUnless(usize),
    Discard,
}

#[derive(Default)]
struct Stack(SmallVec<[Value; 4]>);

impl Stack {
    fn pop(&mut self) -> Value {
        self.0.pop().expect("each operand leaves a value")
    }

    fn pop_pair(&mut self) -> (Value, Value) {
        let right = self.pop();
        (self.pop(), right)
    }
}

pub(super) fn run<K>(
    code: &[Instruction],
    variables: &[Variable<K>],
    enums: &Enums,
    board: &mut impl Variables<K>,
) -> Result<Value, EvalError> {
    let mut stack = Stack::default();
    let mut next = 0;
    while let Some(instruction) = code.get(next) {
        next += 1;
        let value = match *instruction {
            Instruction::Push(ref value) => value.clone(),
            Instruction::Load(number) => variables[number].access(|key| board.get(key))?,
            Instruction::Assign(how, number) => {
                let (variable, mut value) = (&variables[number], stack.pop());
                if let Assignment::Update(operator) = how {
                    value =
                        operator.apply(&variable.access(|key| board.get(key))?, &value, enums)?;
                }
                variable.access(|key| match how {
                    Assignment::Create => board.create(key, value),
                    Assignment::Set | Assignment::Update(_) => board.set(key, value),
                })?
            }
            Instruction::Prefix(operator) => operator.apply(&stack.pop())?,
            Instruction::Infix(operator) => {
                let (left, right) = stack.pop_pair();
                operator.apply(&left, &right, enums)?
            }
            Instruction::Compare(comparison) => {
                let (left, right) = stack.pop_pair();
                Value::Bool(comparison.holds(&left, &right, enums)?)
            }
            Instruction::Link(comparison, end) => {
                let (left, right) = stack.pop_pair();
                if comparison.holds(&left, &right, enums)? {
                    right
                } else {
                    next = end;
                    Value::Bool(false)
                }
            }
            Instruction::Jump(target) => {
                next = target;
                continue;
            }
            Instruction::JumpUnless(target) => {
                if !stack.pop().truth(enums)? {
                    next = target;
                }
                continue;
            }
            Instruction::Discard => {
                stack.pop();
                continue;
            }
        };
        stack.0.push(value);
    }
    Ok(stack.pop())
}

//! Reads a row's syntax into the tree of arguments that COMMAND DOCS gives and redis-cli hints.

use std::iter::Peekable;
use std::vec::IntoIter;

#[derive(Debug, Default, PartialEq)]
pub struct Argument {
    /// The upper-case word that comes first.
    pub token: Option<&'static str>,
    pub shape: Shape,
    pub is_optional: bool,
    pub is_repeated: bool,
    /// Whether each repetition has the token again.
    pub repeats_token: bool,
}

#[derive(Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    TokenOnly,
    Value(&'static str),
    OneOf(Vec<Argument>),
    Block(Vec<Argument>),
}

type Pieces = Peekable<IntoIter<&'static str>>;

/// Gives `None` if the brackets do not match, or a `|` is outside them.
pub fn parse(syntax: &'static str) -> Option<Vec<Argument>> {
    let mut pieces = split(syntax).into_iter().peekable();
    let [arguments] = choices(&mut pieces)?.try_into().ok()?;
    pieces.peek().is_none().then_some(arguments)
}

fn split(syntax: &'static str) -> Vec<&'static str> {
    const MARKS: [&str; 6] = ["[", "]", "(", ")", "|", "..."];
    let (mut pieces, mut rest) = (Vec::new(), syntax.trim_start());
    while !rest.is_empty() {
        let len = match MARKS.iter().find(|mark| rest.starts_with(**mark)) {
            Some(mark) => mark.len(),
            None => MARKS
                .iter()
                .chain(&[" "])
                .filter_map(|it| rest.find(it))
                .min()
                .unwrap_or(rest.len()),
        };
        pieces.push(&rest[..len]);
        rest = rest[len..].trim_start();
    }
    pieces
}

/// Sequences with `|` between them, up to a closing bracket.
fn choices(pieces: &mut Pieces) -> Option<Vec<Vec<Argument>>> {
    let mut choices = vec![Vec::new()];
    while let Some(piece) = pieces.next_if(|piece| !matches!(*piece, "]" | ")")) {
        let sequence = choices.last_mut()?;
        match piece {
            "|" => choices.push(Vec::new()),
            "..." => {
                let last: &mut Argument = sequence.last_mut()?;
                last.is_repeated = true;
                last.repeats_token = last.token.is_some() && last.shape != Shape::TokenOnly;
            }
            "[" | "(" => {
                let mut group = one_of(self::choices(pieces)?);
                pieces.next_if_eq(&if piece == "[" { "]" } else { ")" })?;
                group.is_optional |= piece == "[";
                sequence.push(group);
            }
            word if word.bytes().any(|byte| byte.is_ascii_lowercase()) => {
                sequence.push(Argument::of(Shape::Value(word)));
            }
            word => sequence.push(Argument {
                token: Some(word),
                ..Argument::default()
            }),
        }
    }
    Some(choices)
}

fn one_of(choices: Vec<Vec<Argument>>) -> Argument {
    match <[_; 1]>::try_from(choices) {
        Ok([only]) => block(only),
        Err(choices) => Argument::of(Shape::OneOf(choices.into_iter().map(block).collect())),
    }
}

/// A sequence as one argument. `COUNT count` is a value with a token, not a block of two.
fn block(mut sequence: Vec<Argument>) -> Argument {
    if let [first, second] = &mut sequence[..]
        && first.shape == Shape::TokenOnly
        && second.token.is_none()
        && !(first.is_optional || second.is_optional)
    {
        second.token = first.token;
        sequence.remove(0);
    }
    match <[_; 1]>::try_from(sequence) {
        Ok([only]) => only,
        Err(sequence) => Argument::of(Shape::Block(sequence)),
    }
}

impl Argument {
    fn of(shape: Shape) -> Self {
        Self {
            shape,
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dispatch::Command;

    #[test]
    fn every_row_has_well_formed_syntax() {
        let is_malformed = |syntax| parse(syntax).is_none();
        let malformed = Command::all().iter().filter(|it| is_malformed(it.syntax));
        assert_eq!(malformed.map(|it| it.name).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(parse("key MIN | MAX"), None);
        assert_eq!(parse("key [NX"), None);
        assert_eq!(parse("key (NX]"), None);
    }

    #[test]
    fn a_token_is_repeated_only_from_inside_the_brackets() {
        let arguments = parse("[GET pattern]... [ID id...]").unwrap();
        let expected = |token, name, repeats_token| Argument {
            token: Some(token),
            shape: Shape::Value(name),
            is_optional: true,
            is_repeated: true,
            repeats_token,
        };
        assert_eq!(
            arguments,
            [
                expected("GET", "pattern", true),
                expected("ID", "id", false)
            ]
        );
    }
}

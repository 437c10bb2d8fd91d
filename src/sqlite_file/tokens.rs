//! Splits the SQL of a schema into words, so that no comment or name is mistaken for an option.

use sqlparser::dialect::SQLiteDialect;

use crate::base::sql;

#[derive(Debug, PartialEq)]
pub enum Token {
    Word(String),
    /// A string or a quoted name, without its quotes.
    Quoted(String),
    Sign(char),
}

impl Token {
    pub fn text(&self) -> &str {
        match self {
            Self::Word(text) | Self::Quoted(text) => text,
            Self::Sign(_) => "",
        }
    }

    pub fn spells(&self, name: &str) -> bool {
        self.text().eq_ignore_ascii_case(name)
    }

    pub fn is_word(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(_)) && self.spells(keyword)
    }

    /// Whether it is `name`, or an abbreviation of it.
    pub fn begins(&self, name: &str) -> bool {
        !self.text().is_empty() && name.get(..self.text().len()).is_some_and(|beginning| self.spells(beginning))
    }
}

pub fn tokens(definition: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for sql::Token { text, is_word, .. } in sql::tokens(&SQLiteDialect {}, definition) {
        match text.chars().next() {
            Some('[') => tokens.push(Token::Quoted(text[1..text.len() - 1].to_owned())),
            Some('\'' | '"' | '`') => {
                let quote = &text[..1];
                tokens.push(Token::Quoted(text[1..text.len() - 1].replace(&quote.repeat(2), quote)));
            }
            Some(first) if is_word || first.is_alphanumeric() => tokens.push(Token::Word(text.to_owned())),
            _ => tokens.extend(text.chars().map(Token::Sign)),
        }
    }
    tokens
}

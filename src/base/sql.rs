//! SQL as text: splitting it into tokens, and quoting names and strings.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{self, Location, Tokenizer};

/// A keyword, a name, a literal, an operator or a parameter such as `:subject`, exactly as it is written.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// The byte offset at which it starts.
    pub at: usize,
    pub text: &'a str,
    /// Whether it is a keyword or a name, quoted or not.
    pub is_word: bool,
}

impl Token<'_> {
    pub fn is(self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn end(self) -> usize {
        self.at + self.text.len()
    }
}

/// Leaves out spaces and comments. Malformed SQL gives the tokens before the fault, which the database will report.
pub fn tokens<'a>(dialect: &dyn Dialect, sql: &'a str) -> Vec<Token<'a>> {
    let mut found = Vec::new();
    _ = Tokenizer::new(dialect, sql).tokenize_with_location_into_buf(&mut found);

    // The tokenizer gives lines and columns. Its tokens adjoin, so one pass over the text turns those into offsets.
    let mut characters = sql.chars();
    let mut location = Location::new(1, 1);
    let mut tokens: Vec<Token<'a>> = Vec::new();
    for token in found {
        let mut at = sql.len() - characters.as_str().len();
        while location < token.span.end
            && let Some(character) = characters.next()
        {
            location = match character {
                '\n' => Location::new(location.line + 1, 1),
                _ => Location::new(location.line, location.column + 1),
            };
        }
        let mut is_word = matches!(token.token, tokenizer::Token::Word(_));
        if is_word && let Some(colon) = tokens.pop_if(|last| last.is(":") && last.end() == at) {
            at = colon.at;
            is_word = false;
        }
        if !matches!(token.token, tokenizer::Token::Whitespace(_)) {
            tokens.push(Token { at, text: &sql[at..sql.len() - characters.as_str().len()], is_word });
        }
    }
    tokens
}

/// A name, quoted for SQL.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A text as an SQL string, for the places where a value cannot be bound.
pub fn string_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `alias."a", alias."b"`
pub fn column_list(alias: &str, columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|column| format!("{alias}.{}", identifier(column)))).join(", ")
}

#[cfg(test)]
mod tests {
    use sqlparser::dialect::{PostgreSqlDialect, SQLiteDialect};

    use super::*;

    #[test]
    fn tokens_keep_their_spelling_across_lines_and_wide_characters() {
        let sql = "é = 'it''s' -- :no\r\n AND [a b]=:subject /* ü */ OR x";
        let texts = Vec::from_iter(tokens(&SQLiteDialect {}, sql).iter().map(|token| token.text));
        assert_eq!(texts, ["é", "=", "'it''s'", "AND", "[a b]", "=", ":subject", "OR", "x"]);
    }

    #[test]
    fn a_cast_is_no_parameter_and_an_escaped_quote_ends_no_string() {
        let sql = r"a::subject = E'\' :subject'";
        let texts = Vec::from_iter(tokens(&PostgreSqlDialect {}, sql).iter().map(|token| token.text));
        assert_eq!(texts, ["a", "::", "subject", "=", r"E'\' :subject'"]);
    }
}

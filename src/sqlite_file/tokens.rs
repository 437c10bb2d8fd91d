//! Splits the SQL of a schema into words, so that no comment or name is mistaken for an option.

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

pub fn tokens(mut sql: &str) -> Vec<Token> {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter) || !letter.is_ascii();
    let mut tokens = Vec::new();
    while let Some(first) = sql.chars().next() {
        let rest = &sql[first.len_utf8()..];
        sql = match first {
            '-' if rest.starts_with('-') => split_at_end(rest, "\n").1,
            '/' if rest.starts_with('*') => split_at_end(&rest[1..], "*/").1,
            '\'' | '"' | '`' | '[' => {
                let (text, rest) = unquote(rest, first);
                tokens.push(Token::Quoted(text));
                rest
            }
            _ if is_in_word(first) => {
                let (word, rest) = sql.split_at(sql.find(|letter| !is_in_word(letter)).unwrap_or(sql.len()));
                tokens.push(Token::Word(word.to_owned()));
                rest
            }
            _ if first.is_ascii_whitespace() => rest,
            _ => {
                tokens.push(Token::Sign(first));
                rest
            }
        };
    }
    tokens
}

fn split_at_end<'a>(sql: &'a str, end: &str) -> (&'a str, &'a str) {
    sql.split_once(end).unwrap_or((sql, ""))
}

/// Reads on from an opening quote. A doubled quote stands for itself.
fn unquote(mut sql: &str, opening: char) -> (String, &str) {
    let closing = if opening == '[' { ']' } else { opening }.to_string();
    let mut text = String::new();
    loop {
        let (part, rest) = split_at_end(sql, &closing);
        text.push_str(part);
        match rest.strip_prefix(&closing) {
            Some(more) => (sql, text) = (more, text + &closing),
            None => return (text, rest),
        }
    }
}

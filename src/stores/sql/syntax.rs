//! The little that is read from the text of a map's SQL. The database does all real parsing.

use std::collections::BTreeMap;

/// A word, a parameter, a quoted name or string, or one other character.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub at: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is(self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn end(self) -> usize {
        self.at + self.text.len()
    }

    pub fn is_name(self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || "_\"`".contains(first))
    }
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Leaves out spaces and comments.
pub fn tokens(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let through = |closing: &str, from: usize| {
            rest[from..].find(closing).map_or(rest.len(), |end| from + end + closing.len())
        };
        let word_from =
            |from: usize| rest[from..].find(|next| !is_word_part(next)).map_or(rest.len(), |end| from + end);
        let is_comment = rest.starts_with("--") || rest.starts_with("/*");
        let length = match first {
            '-' if is_comment => through("\n", 2),
            '/' if is_comment => through("*/", 2),
            '\'' | '"' | '`' => {
                // A doubled quote does not end it.
                let quote = &rest[..1];
                let mut end = 0;
                while rest[end..].starts_with(quote) {
                    end = through(quote, end + 1);
                }
                end
            }
            ':' if rest.starts_with("::") => 2,
            ':' => word_from(1),
            _ if is_word_part(first) => word_from(0),
            _ => first.len_utf8(),
        };
        if !is_comment && !first.is_whitespace() {
            tokens.push(Token { at, text: &rest[..length] });
        }
        at += length;
    }
    tokens
}

/// In brackets, and with a newline to end any comment in it.
pub fn bracketed(sql: &str) -> String {
    format!("({sql}\n)")
}

/// Puts SQL in the place of each parameter for which `replacement` gives some.
pub fn with_parameters(sql: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let mut out = String::new();
    let mut copied = 0;
    for token in tokens(sql).into_iter().filter(|token| token.text.starts_with(':')) {
        if let Some(replacement) = replacement(token.text) {
            out.extend([&sql[copied..token.at], &replacement]);
            copied = token.end();
        }
    }
    out + &sql[copied..]
}

/// The other side, if the whole condition is one comparison of a row's own values with the parameter.
pub fn compared_with<'s>(sql: &'s str, parameter: &str) -> Option<&'s str> {
    let tokens = tokens(sql);
    let other = match &tokens[..] {
        [other @ .., equals, last] if equals.is("=") && last.is(parameter) => other,
        [first, equals, other @ ..] if equals.is("=") && first.is(parameter) => other,
        _ => return None,
    };
    let is_more = |token: &Token| {
        ["AND", "OR", "NOT", "SELECT", "ANY", "=", "<", "!", ":subject", ":pattern"].iter().any(|word| token.is(word))
    };
    let first = other.first()?;
    let last = other.last()?;
    (!other.iter().any(is_more) && !last.is(">")).then(|| &sql[first.at..last.end()])
}

/// Whether a condition can be met in more than one way, other than inside one subquery.
pub fn has_alternatives(sql: &str) -> bool {
    let tokens = tokens(sql);
    let mut in_subquery = Vec::new();
    tokens.iter().enumerate().any(|(position, token)| {
        if token.is("(") {
            in_subquery.push(tokens.get(position + 1).is_some_and(|next| next.is("SELECT")));
        } else if token.is(")") {
            in_subquery.pop();
        }
        let branches = ["OR", "CASE", "coalesce", "ifnull", "iif", "NOT"].iter().any(|word| token.is(word));
        token.is("UNION") || (branches && !in_subquery.contains(&true))
    })
}

/// The condition as it holds for the rows of any subject at all: each `= :subject` becomes `<> ''`, and each
/// `= :pattern` becomes `any_pattern`. `None` if it uses the subject in another way.
pub fn for_anyone(sql: &str, any_pattern: &str) -> Option<String> {
    let tokens = tokens(sql);
    // Under these, one subject's row need not be among those of anyone.
    let is_negated = tokens.windows(2).any(|pair| pair[0].is("NOT") && !pair[1].is("NULL"));
    if is_negated || tokens.iter().any(|token| token.is("LIMIT") || token.is("EXCEPT") || token.is("CASE")) {
        return None;
    }
    let mut edits = BTreeMap::new();
    let mut open_brackets = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        if token.is("(") {
            open_brackets.push(position);
        } else if token.is(")") {
            open_brackets.pop();
        } else if token.is(":subject") || token.is(":pattern") {
            let ends = |next: &Token| [")", "AND", "OR", "UNION"].iter().any(|word| next.is(word));
            let equals = equality_before(&tokens, position).filter(|_| tokens.get(position + 1).is_none_or(ends))?;
            edits.insert(equals.at, (token.end(), if token.is(":subject") { " <> ''" } else { any_pattern }));
            // A subquery for one value would now have many.
            for &bracket in open_brackets.iter().filter(|&&bracket| tokens[bracket + 1].is("SELECT")) {
                if !tokens[..bracket].last().is_some_and(|before| before.is("IN") || before.is("EXISTS")) {
                    let equals = equality_before(&tokens, bracket)?;
                    edits.insert(equals.at, (equals.end(), " IN "));
                }
            }
        }
    }
    let mut out = String::new();
    let mut copied = 0;
    for (start, (end, replacement)) in edits {
        out.extend([&sql[copied..start], replacement]);
        copied = end;
    }
    Some(out + &sql[copied..])
}

/// The `=` before a token, unless it is a part of another operator.
fn equality_before<'a>(tokens: &[Token<'a>], position: usize) -> Option<Token<'a>> {
    let &[.., operand, equals] = &tokens[..position] else { return None };
    (equals.is("=") && (operand.is_name() || operand.is(")") || operand.text.starts_with('\''))).then_some(equals)
}

/// `... IN (SELECT column FROM table ...)`.
pub struct InSelect<'a> {
    pub column: &'a str,
    /// The whole of what is in the brackets.
    pub query: &'a str,
    /// If the condition is no more than `name IN (SELECT column FROM table WHERE ...)`: that name and table.
    pub whole: Option<(&'a str, &'a str)>,
}

pub fn in_selects(sql: &str) -> Vec<InSelect<'_>> {
    let mut tokens = tokens(sql);
    tokens.retain(|token| !token.is("DISTINCT"));
    let at_in = |start: usize| {
        let &[keyword, opening, select, column, from, table, ref rest @ ..] = &tokens[start..] else { return None };
        if !(keyword.is("IN") && opening.is("(") && select.is("SELECT") && column.is_name() && from.is("FROM")) {
            return None;
        }
        let mut depth = 1;
        let closing = tokens[start + 2..].iter().find(|token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0
        })?;
        let is_compound = rest.iter().any(|token| token.is("UNION"));
        let is_whole = start == 1
            && tokens[0].is_name()
            && rest.first()?.is("WHERE")
            && rest.last()?.at == closing.at
            && !is_compound;
        let whole = is_whole.then_some((tokens[0].text, table.text));
        Some(InSelect { column: column.text, query: &sql[select.at..closing.at], whole })
    };
    (0..tokens.len()).filter_map(at_in).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_parameters_are_replaced() {
        let sql = "a = :subject /* :subject */ AND b::subject = ':subject''s' AND \":subject\" = :subjects -- :subject";
        let replaced = with_parameters(sql, |name| (name == ":subject").then(|| "x".to_owned()));
        assert_eq!(replaced, sql.replacen(":subject", "x", 1));
    }

    #[test]
    fn a_condition_is_widened_to_anyone_only_where_that_takes_in_every_subject() {
        let widened = for_anyone("a = :subject OR EXISTS (SELECT 1 FROM t WHERE lower(b) = :pattern)", "LIKE 'x%'");
        assert_eq!(widened.unwrap(), "a  <> '' OR EXISTS (SELECT 1 FROM t WHERE lower(b) LIKE 'x%')");
        assert_eq!(
            for_anyone("a=(SELECT id FROM t WHERE b=:subject)", "").unwrap(),
            "a IN (SELECT id FROM t WHERE b <> '')"
        );
        for sql in [
            ":subject = a",
            "a >= :subject",
            "a = :subject || 'x'",
            "a < (SELECT id FROM t WHERE b = :subject)",
            "a NOT IN (SELECT id FROM t WHERE b = :subject)",
            "a IN (SELECT id FROM t WHERE b = :subject AND c LIMIT 1)",
        ] {
            assert_eq!(for_anyone(sql, ""), None, "{sql}");
        }
    }

    #[test]
    fn a_subquery_is_the_whole_condition_only_if_nothing_stands_beside_it() {
        let inner = "SELECT id FROM notes WHERE lower(who) = :subject";
        for (sql, whole) in [
            (format!("note IN ({inner})"), Some(("note", "notes"))),
            (format!("note IN ({inner}) OR (who = :subject)"), None),
            (format!("note NOT IN ({inner})"), None),
        ] {
            let found = in_selects(&sql).pop().unwrap();
            assert_eq!((found.column, found.query, found.whole), ("id", inner, whole));
        }
    }
}

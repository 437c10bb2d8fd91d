//! The shape of a map's SQL, as far as it decides how the SQL is run and what is pinned.

use crate::stores::sql::syntax::{Token, tokens};

/// A word or a quoted name, which may be a table's, a column's or a function's.
pub struct Name {
    pub text: String,
    pub qualifier: Option<String>,
    pub is_table: bool,
    pub is_call: bool,
    pub in_subquery: bool,
}

/// As the server reads it.
pub fn unquoted(name: &str) -> String {
    match name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => name.to_ascii_lowercase(),
    }
}

pub fn names(sql: &str) -> Vec<Name> {
    let tokens = tokens(sql);
    let mut brackets = Vec::new();
    let mut names = Vec::new();
    let is_at = |at: Option<usize>, word| at.and_then(|at| tokens.get(at)).is_some_and(|token| token.is(word));
    for (at, token) in tokens.iter().enumerate() {
        if token.is("(") {
            brackets.push(["SELECT", "WITH"].into_iter().any(|word| is_at(Some(at + 1), word)));
        } else if token.is(")") {
            brackets.pop();
        } else if token.is_name() && !is_at(Some(at + 1), ".") {
            let qualifier = at.checked_sub(2).filter(|&before| tokens[before + 1].is("."));
            let before = qualifier.unwrap_or(at).checked_sub(1);
            names.push(Name {
                text: unquoted(token.text),
                qualifier: qualifier.map(|before| unquoted(tokens[before].text)),
                is_table: ["FROM", "JOIN", "ONLY", ","].into_iter().any(|word| is_at(before, word)),
                is_call: is_at(Some(at + 1), "("),
                in_subquery: brackets.contains(&true),
            });
        }
    }
    names
}

pub fn count(sql: &str, word: &str) -> usize {
    tokens(sql).iter().filter(|token| token.is(word)).count()
}

/// The tokens outside all brackets and `CASE`s, with the outermost brackets themselves.
fn outermost(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = tokens(sql);
    let mut depth = 0;
    tokens.retain(|token| {
        let is_any = |words: [&str; 3]| i32::from(words.into_iter().any(|word| token.is(word)));
        let before = depth;
        depth += is_any(["(", "[", "CASE"]) - is_any([")", "]", "END"]);
        before.min(depth) == 0
    });
    tokens
}

/// The conditions that `OR` joins.
pub fn alternatives(sql: &str) -> Vec<&str> {
    let outer = outermost(sql);
    if let [opening, closing] = outer[..]
        && opening.is("(")
        && let inner = &sql[opening.end()..closing.at]
        && !outermost(inner).iter().any(|token| token.is("SELECT"))
    {
        return alternatives(inner);
    }
    let ors = || outer.iter().filter(|token| token.is("OR"));
    if ors().next().is_none() {
        return vec![sql];
    }
    let starts = [0].into_iter().chain(ors().map(|or| or.end()));
    let ends = ors().map(|or| or.at).chain([sql.len()]);
    starts.zip(ends).flat_map(|(start, end)| alternatives(&sql[start..end])).collect()
}

/// A condition that is no more than `columns IN (query)`.
pub struct Membership<'a> {
    pub columns: &'a str,
    pub width: usize,
    pub query: &'a str,
}

pub fn membership(sql: &str) -> Option<Membership<'_>> {
    let [ref left @ .., keyword, opening, closing] = outermost(sql)[..] else { return None };
    let query = sql.get(opening.end()..closing.at)?;
    if !(keyword.is("IN") && opening.is("(") && tokens(query).first()?.is("SELECT")) {
        return None;
    }
    let columns = &sql[..keyword.at];
    let width = match left {
        [_] => 1,
        [_, between, _] if between.is(".") || between.is("::") => 1,
        [opening, closing] if opening.is("(") => {
            1 + outermost(&sql[opening.end()..closing.at]).iter().filter(|token| token.is(",")).count()
        }
        _ => return None,
    };
    Some(Membership { columns, width, query })
}

/// The column, if the condition is no more than `column = :subject`.
pub fn compared_column(sql: &str) -> Option<&str> {
    let [column, equals, subject] = tokens(sql)[..] else { return None };
    (column.is_name() && equals.is("=") && subject.is(":subject")).then_some(column.text)
}

/// A condition that is true of a row if the given one is for some subject, in some project. It can be
/// written where ids are only tested for equality, and more matches cannot make the condition false.
pub fn for_anyone(sql: &str) -> Option<String> {
    let tokens = tokens(sql);
    let mut out = String::new();
    let mut copied = 0;
    let is_any =
        |at: usize, words: &[&str]| tokens.get(at).is_some_and(|token| words.iter().any(|word| token.is(word)));
    for (at, token) in tokens.iter().enumerate() {
        let before = |steps: usize| at.wrapping_sub(steps);
        let is_membership = is_any(before(2), &["IN", "EXISTS"]) || is_any(before(1), &["UNION", "ALL"]);
        let negates = token.is("NOT") && !is_any(at + 1, &["NULL"]);
        let narrows = is_any(at, &["CASE", "EXCEPT", "LIMIT", "FETCH", "GROUP", "HAVING", "WITH", ":pattern"]);
        if negates || narrows || (token.is("SELECT") && !is_membership) {
            return None;
        }
        if is_any(at, &[":subject", ":project"]) {
            let is_equality = is_any(before(1), &["="]) && !is_any(before(2), &["<", ">", "!"]);
            if !is_equality || !(at + 1 == tokens.len() || is_any(at + 1, &[")", "AND", "OR", "UNION"])) {
                return None;
            }
            // Unlike a cast, this applies to the whole of the expression before it.
            out.extend([&sql[copied..tokens[at - 1].at], " || ''::text <> ''"]);
            copied = token.end();
        }
    }
    Some(out + &sql[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_ors_part_a_condition() {
        let sql = "(a OR (b AND (c OR d)) OR CASE WHEN e OR f THEN 'x OR y' END OR (SELECT g OR h))";
        let parts = Vec::from_iter(alternatives(sql).into_iter().map(str::trim));
        assert_eq!(parts, ["a", "b AND (c OR d)", "CASE WHEN e OR f THEN 'x OR y' END", "(SELECT g OR h)"]);
    }

    #[test]
    fn a_condition_is_widened_to_anyone_only_where_that_is_exact() {
        let widened = for_anyone("a= :subject OR b IN (SELECT c FROM t WHERE d= :subject)");
        assert_eq!(widened.unwrap(), "a || ''::text <> '' OR b IN (SELECT c FROM t WHERE d || ''::text <> '')");
        for sql in
            [":subject = a", "a >= :subject", "a = :subject || b", "NOT a = :subject", "a = (SELECT b = :subject)"]
        {
            assert_eq!(for_anyone(sql), None, "{sql}");
        }
    }

    #[test]
    fn a_membership_has_nothing_beside_it() {
        let width = |left: &str| membership(&format!("{left} IN (SELECT 1)")).map(|found| found.width);
        assert_eq!(["a", "t.a", "(a, f(b, c))"].map(width), [Some(1), Some(1), Some(2)]);
        assert_eq!(["a NOT", "NOT a", "b AND a", "NOT (a)"].map(width), [None; 4]);
    }
}

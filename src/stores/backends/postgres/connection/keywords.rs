//! libpq's other form of address: `host=db dbname='my app'`.

use super::settings;

/// Whether the text begins with the name of a setting and an equals sign.
pub fn is_list(text: &str) -> bool {
    text.split_once('=').is_some_and(|(name, _)| name.trim() == "password" || settings::find(name.trim()).is_some())
}

/// Returns each name with its value, or `None` if the list is malformed. A value ends at white space unless it is
/// in single quotes, and a backslash escapes the next character.
pub fn parse(text: &str) -> Option<Vec<(&str, String)>> {
    let mut pairs = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (name, after_name) = rest.split_once('=')?;
        let after_name = after_name.trim_start();
        let in_quotes = after_name.strip_prefix('\'');
        let mut characters = in_quotes.unwrap_or(after_name).chars();
        let mut value = String::new();
        loop {
            match (characters.next(), in_quotes.is_some()) {
                (None, true) => return None,
                (None, false) | (Some('\''), true) => break,
                (Some(space), false) if space.is_whitespace() => break,
                (Some('\\'), _) => value.extend(characters.next()),
                (Some(other), _) => value.push(other),
            }
        }
        pairs.push((name.trim(), value));
        rest = characters.as_str().trim_start();
    }
    Some(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_quoted_and_escaped() {
        let pairs = parse(r"host = db dbname='ann\'s app' user=a\ b").unwrap();
        assert_eq!(pairs, [("host", "db".to_owned()), ("dbname", "ann's app".to_owned()), ("user", "a b".to_owned())]);
        assert_eq!([parse("host='db"), parse("host=db app")], [None, None]);
    }
}

//! Recognises the credentials that no map's `secret` names, by the name of their column or key and by their look.
//!
//! LangGraph copies a run's configuration into each checkpoint, and Google ADK keeps its tools' tokens in the state.

use super::value::Value;

/// What Pydantic calls the content of a `SecretStr`.
pub(super) const SECRET_VALUE: &str = "secret_value";
/// A key holds a credential if its name ends in one of these, in any style: `OPENAI_API_KEY`, `accessToken`.
const ENDINGS: [&str; 11] = [
    "api_key",
    "private_key",
    "secret_key",
    "secret_access_key",
    "access_token",
    "refresh_token",
    "id_token",
    "auth_token",
    "client_secret",
    "password",
    SECRET_VALUE,
];
/// A key also holds a credential if this is its whole name. As an ending, `token` would match `next_page_token`.
const NAMES: [&str; 3] = ["token", "authorization", "auth_code"];

/// A column holds a secret if its name ends in one of these.
const COLUMN_ENDINGS: &str = "password passwd pwd passphrase secret token salt apikey privatekey secretkey accesskey \
                              credentials recoverycodes backupcodes otp totp cvv cvc";
/// How password hashes and the keys of well-known services begin, each with its kind.
const BEGINNINGS: [(&str, &str); 2] = [
    ("$2a$ $2b$ $2y$ $argon2 $scrypt$ $pbkdf2 $5$ $6$ pbkdf2_sha pbkdf2:sha scrypt: argon2$", "password"),
    ("sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ github_pat_ glpat- xoxb- xoxp- AKIA AIza ya29. hf_", "api_key"),
];
/// A shorter word that begins like a credential is none.
const SHORTEST: usize = 20;
/// What stands in place of a credential in a text.
const WITHHELD: &str = "[withheld]";

/// Whether a column is named like a secret. Only the end of a name counts, which rules out `password_changed_at` and
/// `input_tokens`.
pub fn is_secret_column(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', ' '], "");
    let stem = ["hash", "digest", "encrypted"].iter().find_map(|form| name.strip_suffix(form)).unwrap_or(&name);
    ["pw", "pass", "pin"].contains(&stem) || COLUMN_ENDINGS.split(' ').any(|ending| stem.ends_with(ending))
}

/// Returns the kind of credential that a word looks like.
fn kind_by_look(word: &str) -> Option<&'static str> {
    if word.len() < SHORTEST || !word.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    let is_web_token = word.starts_with("eyJ") && word.contains(".eyJ");
    let known = BEGINNINGS.iter().find(|(beginnings, _)| beginnings.split(' ').any(|start| word.starts_with(start)));
    known.map(|&(_, kind)| kind).or(is_web_token.then_some("token"))
}

/// Replaces each credential in a text.
fn take_from_text(text: &mut String, found: &mut dyn FnMut(&'static str)) {
    const KEY_LABEL_END: &str = "PRIVATE KEY-----";
    while let Some(label) = text.find(KEY_LABEL_END) {
        let body = label + KEY_LABEL_END.len();
        let start = text[..label].rfind("-----BEGIN").unwrap_or(label);
        let end = text[body..].find(KEY_LABEL_END).map_or(text.len(), |length| body + length + KEY_LABEL_END.len());
        text.replace_range(start..end, WITHHELD);
        found("private_key");
    }
    let mut cleaned = String::with_capacity(text.len());
    // A hash has `=` and `,` inside it, so a word is cut only where a credential could begin.
    for word in text.split_inclusive(|character: char| character.is_whitespace() || "\"'`<>()&".contains(character)) {
        let mut starts = [0].into_iter().chain(word.match_indices(['=', ':']).map(|(at, _)| at + 1));
        match starts
            .find_map(|start| Some((start, kind_by_look(word.get(start..word.floor_char_boundary(start + 256))?)?)))
        {
            Some((start, kind)) => {
                let secret = word.trim_end_matches(|character: char| !character.is_alphanumeric());
                cleaned.extend([&word[..start], WITHHELD, &word[secret.len()..]]);
                found(kind);
            }
            None => cleaned.push_str(word),
        }
    }
    *text = cleaned;
}

/// Removes credentials at any depth, and calls `found` with the kind of each. The kind is logged, so it is a fixed word
/// and never the stored key.
pub fn take(value: &mut Value, found: &mut dyn FnMut(&'static str)) {
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| take(item, found)),
        Value::Map(entries) => entries.retain_mut(|(name, value)| {
            let has_text = matches!(value, Value::Bytes(_)) || value.text().is_some_and(|text| !text.is_empty());
            let kind = if has_text { name.text().and_then(kind_of) } else { None };
            match kind {
                Some(kind) => found(kind),
                None => take(value, found),
            }
            kind.is_none()
        }),
        Value::Text(text) => take_from_text(text, found),
        _ => {}
    }
}

fn kind_of(name: &str) -> Option<&'static str> {
    fn backwards(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().rev().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    let ends_in = |ending: &&str| backwards(name).take(backwards(ending).count()).eq(backwards(ending));
    ENDINGS.into_iter().find(ends_in).or_else(|| NAMES.into_iter().find(|known| backwards(name).eq(backwards(known))))
}

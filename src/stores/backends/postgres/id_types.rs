//! An id is text, and the column that holds it may be a number or a UUID. Converting the id rather than
//! the column keeps the column's index in use.

use postgres::types::Type;

use super::database::DIALECT;

/// An expression that converts a text to this type, or `None` if the type needs no conversion. A text that is no
/// valid value of the type becomes a value that no row has.
pub fn converted(text: &str, type_name: &str) -> Option<String> {
    let number = "'^[-+]?[0-9]{1,19}$'";
    let uuid = "'^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$'";
    match type_name {
        "int2" | "int4" | "int8" => Some(format!(
            "(CASE WHEN {text} !~ {number} THEN '{0}' WHEN abs({text}::numeric) > {1} THEN '{0}' ELSE {text} END)::int8",
            i64::MIN,
            i64::MAX
        )),
        "uuid" => Some(format!(
            "(CASE WHEN {text} ~* {uuid} THEN {text} ELSE '6f1c2b7e-0b0d-4d0a-9b35-0b0d0b0d0b0d' END)::uuid"
        )),
        "numeric" => Some(format!(
            "(CASE WHEN {text} ~ '^[-+]?[0-9]{{1,99}}([.][0-9]{{1,99}})?$' THEN {text} ELSE '-1e999' END)::numeric"
        )),
        "citext" => Some(format!("{text}::citext")),
        _ => None,
    }
}

/// The condition with each `:subject` as a parameter of its own, from `first`, for the server to give a type.
pub fn untyped(condition: &str, first: usize) -> String {
    let mut numbers = first..;
    DIALECT.with_parameters(
        condition,
        |name| if name == ":subject" { Some(format!("${}", numbers.next()?)) } else { None },
    )
}

/// The condition with each `:subject` converted to the type that the server gave it.
pub fn typed(condition: &str, types: &[Type]) -> String {
    let mut types = types.iter();
    DIALECT.with_parameters(
        condition,
        |name| if name == ":subject" { converted(name, types.next()?.name()) } else { None },
    )
}

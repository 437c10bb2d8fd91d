//! Finds a password where libpq does. It is read for each connection, and kept nowhere.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use super::address::Address;

/// Whether any of the address's servers would get a password if it asked for one.
pub fn is_sent_a_password(address: &Address) -> bool {
    address.servers().into_iter().flatten().any(|(host, port)| find(address, &host, port).is_some())
}

pub fn find(address: &Address, host: &str, port: u16) -> Option<String> {
    // Only a service file can give the address a password.
    let given = address.get("password").or_else(|| env::var("PGPASSWORD").ok());
    if let Some(password) = given.filter(|password| !password.is_empty()) {
        return Some(password);
    }
    let path = address.file("passfile", ".pgpass")?;
    if path.metadata().ok()?.permissions().mode() & 0o077 != 0 {
        return None;
    }
    let is_host = |field: &str| field == host || (field == "localhost" && host.starts_with('/'));
    let wanted = [port.to_string(), address.database(), address.user()];
    String::from_utf8_lossy(&fs::read(path).ok()?).lines().map(fields).find_map(|fields| {
        let [first, port, database, user, password, ..] = &fields[..] else { return None };
        let fits =
            [port, database, user].into_iter().zip(&wanted).all(|(field, wanted)| field == "*" || field == wanted);
        (fits && (first == "*" || is_host(first))).then(|| password.clone())
    })
}

/// Splits a line of `.pgpass` at its colons. A backslash escapes the next character.
fn fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

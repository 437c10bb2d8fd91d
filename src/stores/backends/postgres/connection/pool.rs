//! Connections that wait to be used again. An erasure surveys, deletes and scrubs in turn, and a new
//! connection for each would cost a handshake and a server process with cold caches.

use std::sync::Mutex;

use postgres::Client;

use super::address::Address;

static SPARES: Mutex<Vec<(Address, Client)>> = Mutex::new(Vec::new());

/// Frees its locks. One that is still in a transaction refuses, and is closed.
pub fn keep(address: &Address, mut client: Client) {
    if client.batch_execute("DISCARD ALL").is_ok()
        && let Ok(mut spares) = SPARES.lock()
    {
        spares.push((address.clone(), client));
    }
}

/// The one that was used last, unless the server has dropped it since.
pub fn take(address: &Address) -> Option<Client> {
    let mut spares = SPARES.lock().ok()?;
    let last = spares.iter().rposition(|(known, _)| known == address)?;
    let (_, mut client) = spares.remove(last);
    client.batch_execute("SELECT").is_ok().then_some(client)
}

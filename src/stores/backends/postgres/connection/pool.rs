//! Idle connections, kept for reuse. An erasure plans, deletes and scrubs in turn, and a new
//! connection for each step would cost a handshake and a server process with cold caches.

use std::sync::Mutex;

use postgres::Client;

use super::address::Address;

static SPARES: Mutex<Vec<(Address, Client)>> = Mutex::new(Vec::new());

/// Keeps a connection that has no open transaction.
pub fn keep(address: &Address, client: Client) {
    if let Ok(mut spares) = SPARES.lock() {
        spares.push((address.clone(), client));
    }
}

/// Returns the most recently used connection to the address, unless the server has closed it since.
pub fn take(address: &Address) -> Option<Client> {
    let mut spares = SPARES.lock().ok()?;
    let last = spares.iter().rposition(|(known, _)| known == address)?;
    let (_, mut client) = spares.remove(last);
    client.batch_execute("SELECT").is_ok().then_some(client)
}

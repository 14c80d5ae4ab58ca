//! Keeps looking for workers, so that they can come and go during a run.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::hub::LinkStatus;
use super::{Transport, link};

const LOOKUP_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// A worker that has refused the run is unlikely to accept it unless it is restarted.
const REFUSED_INTERVAL: Duration = Duration::from_secs(5);

/// Connects to every address that `name`, a `HOST:PORT`, has now or later.
pub(super) async fn watch(transport: Arc<Transport>, name: String) {
    loop {
        let (lookup, own_name) = (transport.options.lookup, name.clone());
        let found = tokio::task::spawn_blocking(move || lookup(&own_name)).await;
        match found.map_err(std::io::Error::other).flatten() {
            Ok(addresses) => connect_to_new(&transport, &name, addresses),
            Err(error) => {
                let status = LinkStatus::Absent(error.to_string());
                transport.hub.lock().statuses.insert(key_of_lookup(&name), status);
            }
        }
        transport.hub.has_news.notify_one();
        tokio::time::sleep(LOOKUP_INTERVAL).await;
    }
}

/// Differs from the key of an address, which a name may also be.
pub(super) fn key_of_lookup(name: &str) -> String {
    format!("{name} (looking it up)")
}

fn connect_to_new(transport: &Arc<Transport>, name: &str, addresses: Vec<SocketAddr>) {
    let mut state = transport.hub.lock();
    state.statuses.remove(&key_of_lookup(name));
    for &address in &addresses {
        state.statuses.entry(address.to_string()).or_insert_with(|| {
            tokio::spawn(keep_connected(Arc::clone(transport), name.to_owned(), address));
            LinkStatus::Untried
        });
    }
    state.addresses.insert(name.to_owned(), addresses);
}

/// Connects to one address again and again, for as long as `name` has it.
async fn keep_connected(transport: Arc<Transport>, name: String, address: SocketAddr) {
    let domain = name.rsplit_once(':').map_or(&*name, |it| it.0).trim_matches(['[', ']']);
    while transport.hub.lock().addresses[&name].contains(&address) {
        let status = link::run(&transport, domain, address).await;
        let is_absent = matches!(status, LinkStatus::Absent(_));
        transport.hub.set_status(address, status);
        tokio::time::sleep(if is_absent { RETRY_INTERVAL } else { REFUSED_INTERVAL }).await;
    }
    transport.hub.lock().statuses.remove(&address.to_string());
}

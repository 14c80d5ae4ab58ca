//! Keeps looking for workers, so that they can come and go during a run.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::hub::Standing;
use super::{Transport, link};

const LOOKUP_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// A worker that has said no is unlikely to change its mind unless it is restarted.
const REFUSED_INTERVAL: Duration = Duration::from_secs(5);

type Addresses = Arc<Mutex<BTreeSet<SocketAddr>>>;

/// Connects to every address that `name`, a `HOST:PORT`, has now or later.
pub(super) async fn watch(network: Arc<Transport>, name: String) {
    let host =
        name.rsplit_once(':').map_or(&*name, |(host, _)| host).trim_matches(['[', ']']).to_owned();
    let listed = Addresses::default();
    loop {
        let (lookup, own_name) = (network.options.lookup, name.clone());
        let found = tokio::task::spawn_blocking(move || lookup(&own_name)).await;
        {
            let standings = &mut network.hub.lock().standings;
            match found.map_err(std::io::Error::other).flatten() {
                Ok(addresses) => {
                    standings.remove(&key_of_lookup(&name));
                    *listed.lock().unwrap_or_else(PoisonError::into_inner) =
                        addresses.iter().copied().collect();
                    for address in addresses {
                        standings.entry(address.to_string()).or_insert_with(|| {
                            tokio::spawn(attend(
                                Arc::clone(&network),
                                host.clone(),
                                address,
                                Arc::clone(&listed),
                            ));
                            Standing::Untried
                        });
                    }
                }
                Err(error) => {
                    _ = standings.insert(key_of_lookup(&name), Standing::Absent(error.to_string()))
                }
            }
        }
        network.hub.has_news.notify_one();
        tokio::time::sleep(LOOKUP_INTERVAL).await;
    }
}

/// Differs from the key of an address, which a name may also be.
pub(super) fn key_of_lookup(name: &str) -> String {
    format!("{name} (looking it up)")
}

/// Calls one address again and again, for as long as its name lists it.
async fn attend(network: Arc<Transport>, host: String, address: SocketAddr, listed: Addresses) {
    while listed.lock().unwrap_or_else(PoisonError::into_inner).contains(&address) {
        let standing =
            link::run(&network, &host, address, || note(&network, address, Standing::Joined)).await;
        let pause =
            if matches!(standing, Standing::Absent(_)) { RETRY_INTERVAL } else { REFUSED_INTERVAL };
        note(&network, address, standing);
        tokio::time::sleep(pause).await;
    }
    network.hub.lock().standings.remove(&address.to_string());
}

fn note(network: &Transport, address: SocketAddr, standing: Standing) {
    tracing::debug!(%address, ?standing, "called a worker");
    let mut state = network.hub.lock();
    let before = state.standings.insert(address.to_string(), standing.clone());
    let news = match (&standing, before) {
        (_, before) if !state.is_under_way || before.as_ref() == Some(&standing) => None,
        (Standing::Joined, _) => Some("has joined".to_owned()),
        (Standing::Absent(cause), Some(Standing::Joined)) => Some(format!("has left: {cause}")),
        (Standing::Refused(cause), _) => Some(format!("is refused: {cause}")),
        _ => None,
    };
    drop(state);
    network.hub.has_news.notify_one();
    news.into_iter().for_each(|news| tracing::info!("worker {address} {news}"));
}

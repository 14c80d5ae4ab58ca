//! Live updates, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::sse::{Event, Sse};
use futures_util::{Stream, stream};
use run_store::browse::Listing;
use serde_json::json;

use crate::problem::Problem;
use crate::queries::NoQuery;
use crate::shared::Shared;

/// Runs are other processes, and SQLite tells nobody of a commit.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// After so many looks without news, a comment tells the client that the store can still be read.
const QUIET_POLLS_MAX: u32 = 3;

struct Poller {
    shared: Arc<Shared>,
    listing: Listing,
    has_polled: bool,
    /// Whether the last event was a list, so that an empty one would be no news.
    has_sent_list: bool,
}

pub(crate) async fn serve(
    State(shared): State<Arc<Shared>>,
    query: Result<Query<NoQuery>, QueryRejection>,
) -> Result<Sse<impl Stream<Item = Result<Event, Infallible>>>, Problem> {
    _ = query?;
    let poller =
        Poller { shared, listing: Listing::default(), has_polled: false, has_sent_list: false };
    let events = stream::unfold(poller, |mut poller| async move {
        let event = poller.next().await?;
        Some((Ok(event), poller))
    });
    Ok(Sse::new(events))
}

impl Poller {
    async fn next(&mut self) -> Option<Event> {
        for _ in 0..QUIET_POLLS_MAX {
            if std::mem::replace(&mut self.has_polled, true) {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
            let mut listing = std::mem::take(&mut self.listing);
            let polled = self.shared.blocking(move |shared| {
                let changes =
                    shared.open().and_then(|mut store| Ok(listing.update(store.as_mut())?));
                Ok((listing, changes))
            });
            let (listing, changes) = polled.await.ok()?;
            self.listing = listing;
            let had_sent_list = std::mem::replace(&mut self.has_sent_list, changes.is_ok());
            let (name, data) = match changes {
                Ok(news) if had_sent_list && news.changed.is_empty() && news.removed.is_empty() => {
                    continue;
                }
                Ok(news) => ("runs", json!(news)),
                Err(problem) => ("problem", json!({ "error": problem.1 })),
            };
            return Some(Event::default().event(name).data(data.to_string()));
        }
        Some(Event::default().comment(""))
    }
}

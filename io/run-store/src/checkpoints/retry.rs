//! Repeats a bucket's requests through a passing fault.
//!
//! `object_store`'s own retries leave out a broken answer, a `POST` that was cut off and S3's
//! `RequestTimeout`, count a slow upload against their time, and do not say which kind a fault was.
//! Every request that checkpoints need is safe to repeat.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};

use super::bucket::{refusal_in, with_root_cause};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const PAUSE_MAX: Duration = Duration::from_secs(4);
/// S3 sends these with status 400 or even 200.
const PASSING_CODES: [&str; 4] =
    ["InternalError", "RequestTimeout", "ServiceUnavailable", "SlowDown"];

/// A fault of the server or the network, which has outlasted the retries.
#[derive(Debug, thiserror::Error)]
#[error("{fault} (tried for {} s)", .patience.as_secs())]
pub(super) struct Outage {
    fault: String,
    patience: Duration,
}

#[derive(Debug)]
pub(super) struct RetryingConnector {
    /// For how long after the first fault to try again.
    pub patience: Duration,
}

impl HttpConnector for RetryingConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = ReqwestConnector::default().connect(options)?;
        let (patience, failing_since) = (self.patience, Mutex::default());
        Ok(HttpClient::new(RetryingClient { client, patience, failing_since }))
    }
}

#[derive(Debug)]
struct RetryingClient {
    client: HttpClient,
    patience: Duration,
    /// One for all requests, so that an outage is not waited for anew at each checkpoint.
    failing_since: Mutex<Option<Instant>>,
}

type Answer = Result<HttpResponse, HttpError>;

impl RetryingClient {
    async fn send(&self, request: HttpRequest) -> Answer {
        let since = || self.failing_since.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pause = FIRST_PAUSE;
        loop {
            let fault = match self.try_once(request.clone()).await {
                Ok(answer) => {
                    *since() = None;
                    return answer;
                }
                Err(fault) => fault,
            };
            if since().get_or_insert_with(Instant::now).elapsed() >= self.patience {
                let outage = Outage { fault, patience: self.patience };
                return Err(HttpError::new(HttpErrorKind::Unknown, outage));
            }
            tokio::time::sleep(pause).await;
            pause = pause.mul_f32(1.5).min(PAUSE_MAX);
        }
    }

    /// The outer error is a fault that may pass.
    async fn try_once(&self, request: HttpRequest) -> Result<Answer, String> {
        let is_read = request.method().is_safe();
        let (head, body) = match self.client.execute(request).await {
            Ok(response) => response.into_parts(),
            // The settings allow no such request, as with `http` where it is not allowed.
            Err(error) if error.to_string().contains("builder error") => return Ok(Err(error)),
            Err(error) => return Err(with_root_cause(&error)),
        };
        let (status, body) =
            (head.status, body.bytes().await.map_err(|error| with_root_cause(&error))?);
        if !(is_read && status.is_success()) {
            let text = String::from_utf8_lossy(&body);
            if matches!(status.as_u16(), 408 | 429 | 500 | 502..)
                || PASSING_CODES.iter().any(|code| text.contains(&format!("<Code>{code}<")))
            {
                return Err(refusal_in(&text).unwrap_or(format!("the server answers {status}")));
            }
        }
        Ok(Ok(HttpResponse::from_parts(head, body.into())))
    }
}

impl HttpService for RetryingClient {
    fn call<'own, 'future>(
        &'own self,
        request: HttpRequest,
    ) -> Pin<Box<dyn Future<Output = Answer> + Send + 'future>>
    where
        'own: 'future,
        Self: 'future,
    {
        Box::pin(self.send(request))
    }
}

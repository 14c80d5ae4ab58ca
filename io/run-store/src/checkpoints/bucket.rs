//! Connects to an S3 bucket: its URL, the `AWS_…` variables, and readable errors.

use std::error::Error;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use diagnostic::{Diagnostic, diagnostic};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting};
use object_store::path::Path as Key;
use object_store::{ClientConfigKey, RetryConfig};

use super::CheckpointStorage;
use super::retry::{Outage, RetryingConnector};
use crate::StoreError;

const PATIENCE: Duration = Duration::from_secs(60);
const OUTAGE: io::ErrorKind = io::ErrorKind::TimedOut;
/// For one request, which may carry a whole part over a slow line.
const REQUEST_TIMEOUT: &str = "5m";
const REMEDY: &str = "Check that the bucket exists, and AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, \
    AWS_REGION and AWS_ENDPOINT; an http endpoint needs AWS_ALLOW_HTTP=true";

/// `s3://BUCKET` or `s3://BUCKET/PREFIX`. The `AWS_…` variables give the endpoint and the credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckpointsUrl {
    bucket: String,
    pub(super) prefix: Key,
}

impl FromStr for CheckpointsUrl {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let is_bucket = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_made_of(name, "-._")
        };
        let parts =
            text.strip_prefix("s3://").map(|rest| rest.split_once('/').unwrap_or((rest, "")));
        let (bucket, prefix) = parts.filter(|(bucket, _)| is_bucket(bucket)).ok_or_else(|| {
            diagnostic!("give s3://BUCKET or s3://BUCKET/PREFIX; a local folder follows --db")
        })?;
        let prefix = Key::parse(prefix).map_err(|error| error.to_string())?;
        Ok(Self { bucket: bucket.to_owned(), prefix })
    }
}

impl Display for CheckpointsUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", format!("s3://{}/{}", self.bucket, self.prefix).trim_end_matches('/'))
    }
}

impl CheckpointsUrl {
    /// Tries all that a run does in the bucket, so that a wrong name, key or policy shows before any work.
    pub fn check(&self) -> Result<(), StoreError> {
        // Pods and nodes that start together may have the same process id.
        let name = format!("probe-{:016x}", RandomState::new().hash_one(std::process::id()));
        let probed = CheckpointStorage::new(Path::new(&name), Some(self))
            .and_then(|storage| storage.probe());
        probed.map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> StoreError {
        let text = format!("{self}: {error}");
        if error.kind() == OUTAGE { StoreError::Failed(text) } else { StoreError::BadRequest(text) }
    }

    pub(super) fn client(&self) -> io::Result<AmazonS3> {
        self.client_from(AmazonS3Builder::from_env(), PATIENCE)
    }

    fn client_from(
        &self,
        mut builder: AmazonS3Builder,
        patience: Duration,
    ) -> io::Result<AmazonS3> {
        check_settings(&builder).map_err(io::Error::other)?;
        if std::env::var_os("AWS_TIMEOUT").is_none() {
            builder =
                builder.with_config(Setting::Client(ClientConfigKey::Timeout), REQUEST_TIMEOUT);
        }
        let builder = builder
            .with_http_connector(RetryingConnector { patience })
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        builder.with_bucket_name(&self.bucket).build().map_err(|error| explain(&error))
    }
}

/// The client panics on a setting that fits into no URL or header. No value is shown: it may be secret.
fn check_settings(builder: &AmazonS3Builder) -> Result<(), Diagnostic> {
    let is_endpoint = |text: &str| {
        let is_web = text.starts_with("http://") || text.starts_with("https://");
        is_web && is_made_of(text, "-._~:/[]") && url::Url::parse(text).is_ok()
    };
    let is_region = |text: &str| is_made_of(text, "-._");
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_graphic());
    let check = |setting, variable, is_sound: fn(&str) -> bool, remedy| {
        let is_unsound = builder.get_config_value(&setting).is_some_and(|text| !is_sound(&text));
        if is_unsound { Err(diagnostic!("{variable}: {remedy}")) } else { Ok(()) }
    };
    let as_url = "give a URL, as in https://s3.example.org:9000";
    let as_word = "remove the space, line break or other odd character in it";
    check(Setting::Endpoint, "AWS_ENDPOINT", is_endpoint, as_url)?;
    check(Setting::S3Endpoint, "AWS_ENDPOINT_URL_S3", is_endpoint, as_url)?;
    check(Setting::Region, "AWS_REGION", is_region, "give a name, as in eu-north-1")?;
    check(Setting::AccessKeyId, "AWS_ACCESS_KEY_ID", is_word, as_word)?;
    check(Setting::Token, "AWS_SESSION_TOKEN", is_word, as_word)
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// What went wrong, and what to check.
pub(super) fn explain(error: &object_store::Error) -> io::Error {
    if let Some(outage) = causes(error).find_map(|cause| cause.downcast_ref::<Outage>()) {
        let remedy = "Try again later, or check AWS_ENDPOINT, and that AWS_ACCESS_KEY_ID is set";
        return io::Error::new(OUTAGE, format!("{outage}. {remedy}"));
    }
    let text = with_root_cause(error);
    let text = refusal_in(&text).unwrap_or(text);
    io::Error::other(format!("{}. {REMEDY}", text.trim_end_matches(['.', ':', ' '])))
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&each| each.source())
}

pub(super) fn with_root_cause(error: &(dyn Error + 'static)) -> String {
    let text = error.to_string();
    match causes(error).last().map(ToString::to_string) {
        Some(root) if !text.contains(&root) => format!("{text}: {root}"),
        _ => text,
    }
}

/// The code and the message of a server's answer. The rest of it may echo a session token.
pub(super) fn refusal_in(answer: &str) -> Option<String> {
    let field = |name| answer.split_once(&format!("<{name}>"))?.1.split('<').next();
    let message = field("Message").map(|message| format!(": {message}")).unwrap_or_default();
    Some(format!("the server answers {}{message}", field("Code")?))
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use object_store::ObjectStoreExt;

    use super::*;

    /// The failure of a read from a server that always sends `answer`, and then hangs up.
    fn failure_with(answer: &'static str) -> StoreError {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let builder = AmazonS3Builder::new()
            .with_endpoint(format!("http://{}", listener.local_addr().unwrap()))
            .with_allow_http(true)
            .with_access_key_id("made-up")
            .with_secret_access_key("made-up");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = stream.read(&mut [0; 8192]).and_then(|_| stream.write(answer.as_bytes()));
            }
        });
        let url: CheckpointsUrl = "s3://lab".parse().unwrap();
        let client = url.client_from(builder, Duration::from_millis(150)).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let error = runtime.block_on(client.get(&Key::from("key"))).unwrap_err();
        url.failure(&explain(&error))
    }

    #[test]
    fn an_outage_is_a_failure_and_only_a_refusal_is_the_users_fault() {
        for answer in [
            "",
            "HTTP/1.0 503 Busy\r\n\r\n",
            "HTTP/1.0 429 Slow\r\n\r\n",
            "HTTP/1.0 400 Bad\r\n\r\n<Error><Code>RequestTimeout</Code></Error>",
            "HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\ncut",
        ] {
            let failure = failure_with(answer);
            assert!(matches!(failure, StoreError::Failed(_)), "{answer}: {failure}");
        }
        assert!(matches!(failure_with("HTTP/1.0 403 No\r\n\r\n"), StoreError::BadRequest(_)));
    }

    #[test]
    fn of_a_refusal_only_the_code_and_the_message_are_shown() {
        let answer = "403 Forbidden: <Error><Code>SignatureDoesNotMatch</Code><Message>No match.</Message>\
            <CanonicalRequest>x-amz-security-token:hush</CanonicalRequest></Error>";
        assert_eq!(
            refusal_in(answer).unwrap(),
            "the server answers SignatureDoesNotMatch: No match."
        );
        assert_eq!(refusal_in("Connection refused"), None);
    }
}

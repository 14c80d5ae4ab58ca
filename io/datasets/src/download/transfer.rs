//! Downloads one file in as many pieces as it takes, checks it, and only then gives it its name.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::http::header::{CONTENT_RANGE, RANGE, RETRY_AFTER};
use ureq::http::{HeaderMap, StatusCode};
use ureq::{Agent, Body};

use super::connection;

/// How often to try again without getting any further. The pause doubles each time.
const RETRIES: u32 = 6;
/// The same while no server has answered: a node without a network should not wait a minute.
const RETRIES_UNANSWERED: u32 = 2;
const RETRY_AFTER_MAX: Duration = Duration::from_secs(600);
/// Several times the largest file in the catalogue.
const DOWNLOAD_BYTES_MAX: u64 = 1 << 30;

pub(super) enum Failure {
    /// Worth another attempt, but not before the time that the server may have named.
    Passing(String, Option<Duration>),
    Lasting(String),
    Disk(io::Error),
}

/// Goes on from what `partial` holds, and leaves there what a later call can go on from.
///
/// No `If-Range` is sent. The checksum already says whether the pieces are of one file, and servers
/// behind one name often disagree on their validators.
pub(super) fn download(
    patience: Duration,
    first_pause: Duration,
    url: &str,
    sha256: &str,
    partial: &Path,
    path: &Path,
) -> Result<(), Failure> {
    let agent = connection::agent(url, patience).map_err(|fault| Failure::Lasting(fault.into()))?;
    let mut transfer = Transfer { agent, url, partial, is_answered: false, is_pieced: false };
    let mut outcome = transfer.finish(sha256, first_pause);
    if matches!(outcome, Ok(Some(_))) && transfer.is_pieced {
        tracing::info!("the pieces of {url} do not fit together; starting again");
        fs::remove_file(partial).map_err(Failure::Disk)?;
        outcome = transfer.finish(sha256, first_pause);
    }
    let Some(mismatch) = outcome? else { return fs::rename(partial, path).map_err(Failure::Disk) };
    fs::remove_file(partial).map_err(Failure::Disk)?;
    Err(Failure::Lasting(mismatch))
}

struct Transfer<'a> {
    agent: Agent,
    url: &'a str,
    partial: &'a Path,
    is_answered: bool,
    /// Whether the file holds bytes of more than one reply.
    is_pieced: bool,
}

impl Transfer<'_> {
    /// Fetches the rest of the file, and says what is wrong with its checksum, if anything.
    fn finish(&mut self, sha256: &str, first_pause: Duration) -> Result<Option<String>, Failure> {
        let (mut furthest_bytes, mut retries) = (self.held_bytes(), 0);
        loop {
            let (reason, asked) = match self.attempt() {
                Ok(is_surely_whole) => match self.mismatch(sha256).map_err(Failure::Disk)? {
                    // Where no length is given, a broken connection looks like the file's end.
                    Some(mismatch) if !is_surely_whole && self.held_bytes() > furthest_bytes => {
                        (mismatch, None)
                    }
                    verdict => return Ok(verdict),
                },
                Err(Failure::Passing(reason, asked)) => (reason, asked),
                Err(lasting) => return Err(lasting),
            };
            if self.held_bytes() > furthest_bytes {
                (furthest_bytes, retries) = (self.held_bytes(), 0);
            }
            if retries == if self.is_answered { RETRIES } else { RETRIES_UNANSWERED } {
                return Err(Failure::Passing(reason, asked));
            }
            let pause = asked.unwrap_or_default().max(first_pause * (1 << retries));
            let seconds = pause.as_secs_f64().round();
            if pause > RETRY_AFTER_MAX {
                return Err(Failure::Passing(format!("{reason}, and to wait {seconds} s"), asked));
            }
            tracing::info!("{}: {reason}; trying again in {seconds} s", self.url);
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn held_bytes(&self) -> u64 {
        self.partial.metadata().map_or(0, |file| file.len())
    }

    /// Asks for what is missing, and says whether the server has told where the file ends.
    fn attempt(&mut self) -> Result<bool, Failure> {
        let (held_bytes, mut request) = (self.held_bytes(), self.agent.get(self.url));
        if held_bytes > 0 {
            request = request.header(RANGE, format!("bytes={held_bytes}-"));
        }
        let (head, body) = request.call().map_err(unreached)?.into_parts();
        self.is_answered = true;
        let answered = format!("the server answers {}", head.status);
        let (start, total) = match head.status {
            // Also from a server that ignores the range.
            StatusCode::OK => (0, body.content_length()),
            StatusCode::PARTIAL_CONTENT => content_range(&head.headers)
                .filter(|&(start, _)| start <= held_bytes)
                .ok_or_else(|| Failure::Lasting(format!("{answered} with another range")))?,
            StatusCode::RANGE_NOT_SATISFIABLE if held_bytes > 0 => {
                self.is_pieced = true;
                return Ok(true);
            }
            status if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                return Err(Failure::Passing(answered, retry_after(&head.headers)));
            }
            _ => return Err(Failure::Lasting(answered)),
        };
        self.is_pieced = start > 0;
        self.receive(body, start, total)?;
        match total {
            Some(total) if self.held_bytes() < total => {
                Err(Failure::Passing("the server sent only a part".to_owned(), None))
            }
            _ => Ok(total.is_some()),
        }
    }

    fn receive(&self, body: Body, start: u64, total: Option<u64>) -> Result<(), Failure> {
        let too_large =
            || Failure::Lasting("the server sends far more than the published file".into());
        if total.is_some_and(|bytes| bytes > DOWNLOAD_BYTES_MAX) {
            return Err(too_large());
        }
        let mut file =
            (File::options().create(true).write(true).truncate(false).open(self.partial))
                .map_err(Failure::Disk)?;
        (file.set_len(start).and_then(|()| io::Seek::seek(&mut file, io::SeekFrom::End(0))))
            .map_err(Failure::Disk)?;
        let progress = progress_bar(self.url, start, total);
        let (mut body, mut buffer, mut held_bytes) = (body.into_reader(), vec![0; 1 << 16], start);
        loop {
            let piece = match body.read(&mut buffer) {
                Ok(0) => return file.sync_all().map_err(Failure::Disk),
                Ok(bytes) => &buffer[..bytes],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    let reason = format!("the connection broke after {held_bytes} bytes ({error})");
                    return Err(Failure::Passing(reason, None));
                }
            };
            held_bytes += piece.len() as u64;
            if held_bytes > DOWNLOAD_BYTES_MAX {
                fs::remove_file(self.partial).map_err(Failure::Disk)?;
                return Err(too_large());
            }
            file.write_all(piece).map_err(Failure::Disk)?;
            progress.set_position(held_bytes);
        }
    }

    fn mismatch(&self, sha256: &str) -> io::Result<Option<String>> {
        let (mut file, mut buffer) = (File::open(self.partial)?, vec![0; 1 << 16]);
        let mut hasher = Sha256::new();
        while let bytes @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..bytes]);
        }
        let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        let bytes = self.held_bytes();
        Ok((found != sha256).then(|| {
            format!("wrong checksum: the {bytes} bytes received have SHA-256 {found}, not {sha256}")
        }))
    }
}

fn unreached(error: ureq::Error) -> Failure {
    use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Protocol, Timeout};

    let reason = error.to_string();
    match error {
        _ if reason.contains("certificate") => Failure::Lasting(format!(
            "{reason}; if your network signs with an authority of its own, add that to the \
             system's certificates, or name its file in SSL_CERT_FILE"
        )),
        Io(_)
        | Timeout(_)
        | HostNotFound
        | ConnectionFailed
        | ConnectProxyFailed(_)
        | Protocol(_) => Failure::Passing(reason, None),
        _ => Failure::Lasting(reason),
    }
}

/// The first byte and the file's size, from `bytes 5-9/10` or `bytes 5-9/*`.
fn content_range(headers: &HeaderMap) -> Option<(u64, Option<u64>)> {
    let range = headers.get(CONTENT_RANGE)?.to_str().ok()?.strip_prefix("bytes ")?;
    Some((range.split_once('-')?.0.parse().ok()?, range.split_once('/')?.1.parse().ok()))
}

/// It is given in seconds, or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().map(Duration::from_secs).ok().or_else(until)
}

fn progress_bar(url: &str, start: u64, total_bytes: Option<u64>) -> ProgressBar {
    let (bar, template) = match total_bytes {
        Some(bytes) => {
            (ProgressBar::new(bytes), "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")
        }
        None => (ProgressBar::no_length(), "{msg} {bytes}, {bytes_per_sec}"),
    };
    let from = if start > 0 { format!(" from byte {start}") } else { String::new() };
    let message = format!("downloading {}{from}", url.rsplit('/').next().unwrap_or(url));
    if bar.is_hidden() {
        // A log should still explain the pause.
        tracing::info!("{message}");
    }
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    let bar = bar.with_style(style).with_message(message).with_position(start);
    bar.reset_eta();
    bar.with_finish(ProgressFinish::AndClear)
}

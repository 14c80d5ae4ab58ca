//! Downloads from a loopback server that each test starts.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use super::*;

/// Both files hold `abc`, whose SHA-256 is the standard's first example.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const SET: Published =
    Published { name: "set", base_url: "publisher", files: &[("a", ABC), ("b", ABC)] };

const WHOLE: &[u8] = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\nabc";
const CUT: &[u8] = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\nab";
const WRONG: &[u8] = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\nabd";
const MOVED: &[u8] =
    b"HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n";
const ABSENT: &[u8] = b"HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const HUGE: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n";
const REST: &[u8] =
    b"HTTP/1.1 206 Partial Content\r\nConnection: close\r\nContent-Range: bytes 2-2/3\r\n\r\nc";
const NO_MORE: &[u8] = b"HTTP/1.1 416 Range Not Satisfiable\r\nConnection: close\r\n\r\n";
const BUSY: &[u8] =
    b"HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nRetry-After: 0\r\n\r\n";
const SILENCE: &[u8] = b"";

struct Mirror {
    cache: Cache,
    requested: Arc<Mutex<Vec<String>>>,
    _folder: tempfile::TempDir,
}

impl Mirror {
    /// Gives these replies in turn, and the last one for ever.
    fn replying(replies: &[&[u8]]) -> Self {
        let replies: Vec<_> = replies.iter().map(|reply| reply.to_vec()).collect();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: folder.path().into(),
            mirror: Some(format!("http://{}/", listener.local_addr().unwrap())),
            offline: false,
            patience: Duration::from_secs(60),
            first_pause: Duration::ZERO,
        };
        let requested = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requested);
        thread::spawn(move || {
            let mut kept_open = Vec::new();
            for (turn, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let range = head.iter().find_map(|line| line.strip_prefix("range: bytes"));
                let path = head[0].split(' ').nth(1).unwrap();
                log.lock().unwrap().push(path.to_owned() + range.unwrap_or_default());
                match &replies[turn.min(replies.len() - 1)][..] {
                    SILENCE => kept_open.push(stream),
                    reply => stream.write_all(reply).unwrap(),
                }
            }
        });
        Self { cache, requested, _folder: folder }
    }

    fn requested(&self) -> Vec<String> {
        self.requested.lock().unwrap().clone()
    }

    fn kept_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.cache.folder.join("set")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name != ".lock").collect();
        names.sort();
        names
    }

    fn failure(&self) -> String {
        let error = self.cache.fetch(&SET).unwrap_err();
        assert!(!error.is_bad_input());
        error.to_string()
    }
}

#[test]
fn files_are_downloaded_once() {
    let mirror = Mirror::replying(&[WHOLE]);
    let folder = mirror.cache.fetch(&SET).unwrap();
    assert_eq!(fs::read(folder.join("b")).unwrap(), b"abc");
    assert_eq!(mirror.cache.fetch(&SET).unwrap(), folder);
    assert_eq!(mirror.requested(), ["/set/a", "/set/b"]);
    assert_eq!(mirror.kept_files(), ["a", "b"]);
}

#[test]
fn simultaneous_fetches_share_one_download() {
    let mirror = Mirror::replying(&[WHOLE]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| mirror.cache.fetch(&SET).unwrap());
        }
    });
    assert_eq!(mirror.requested(), ["/set/a", "/set/b"]);
}

#[test]
fn redirects_are_followed() {
    let mirror = Mirror::replying(&[MOVED, WHOLE]);
    mirror.cache.fetch(&SET).unwrap();
    assert_eq!(mirror.requested(), ["/set/a", "/moved", "/set/b"]);
}

#[test]
fn endless_redirects_are_given_up() {
    assert!(Mirror::replying(&[MOVED]).failure().contains("redirect"));
}

#[test]
fn a_broken_transfer_goes_on_from_where_it_stopped() {
    let unmeasured = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nab";
    // The last is from a server that ignores the range.
    for replies in [[CUT, REST, WHOLE], [unmeasured, REST, WHOLE], [CUT, WHOLE, WHOLE]] {
        let mirror = Mirror::replying(&replies);
        let folder = mirror.cache.fetch(&SET).unwrap();
        assert_eq!(fs::read(folder.join("a")).unwrap(), b"abc");
        assert_eq!(mirror.requested(), ["/set/a", "/set/a=2-", "/set/b"]);
        assert_eq!(mirror.kept_files(), ["a", "b"]);
    }
}

#[test]
fn a_later_fetch_goes_on_from_what_one_that_gave_up_has_left() {
    let mirror = Mirror::replying(&[&[WHOLE][..], &[CUT; 7], &[REST]].concat());
    let message = mirror.failure();
    assert!(message.contains("the connection broke after 2 bytes"), "{message}");
    assert!(message.contains("publisher/b") && !message.contains("publisher/a"), "{message}");
    assert_eq!(mirror.kept_files(), ["a", "b.partial"]);
    assert_eq!(fs::read(mirror.cache.fetch(&SET).unwrap().join("b")).unwrap(), b"abc");
    assert_eq!(mirror.requested()[8..], ["/set/b=2-"]);
}

#[test]
fn attempts_that_get_further_are_not_counted() {
    let first = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\na";
    let second =
        b"HTTP/1.1 206 Partial Content\r\nConnection: close\r\nContent-Range: bytes 1-1/3\r\n\r\nb";
    let busy = &[BUSY; 5][..];
    let mirror =
        Mirror::replying(&[busy, &[first], busy, &[second], busy, &[REST, WHOLE]].concat());
    mirror.cache.fetch(&SET).unwrap();
    assert_eq!(mirror.requested().len(), 19);
}

#[test]
fn a_left_over_piece_is_checked_with_the_rest_and_dropped_if_it_is_wrong() {
    for (piece, reply, requested) in [
        ("abc", NO_MORE, &["/set/a=3-", "/set/b"][..]),
        ("xy", REST, &["/set/a=2-", "/set/a", "/set/b"]),
        ("abcd", NO_MORE, &["/set/a=4-", "/set/a", "/set/b"]),
    ] {
        let mirror = Mirror::replying(&[reply, WHOLE]);
        fs::create_dir(mirror.cache.folder.join("set")).unwrap();
        fs::write(mirror.cache.folder.join("set/a.partial"), piece).unwrap();
        assert_eq!(fs::read(mirror.cache.fetch(&SET).unwrap().join("a")).unwrap(), b"abc");
        assert_eq!(mirror.requested(), requested);
    }
}

#[test]
fn a_server_that_asks_for_a_very_long_pause_is_not_asked_again() {
    for (after, told) in
        [("86400", "to wait 86400 s"), ("Fri, 31 Dec 9999 23:59:59 GMT", "to wait")]
    {
        let reply = format!(
            "HTTP/1.1 429 Too Many Requests\r\nRetry-After: {after}\r\nContent-Length: 0\r\n\r\n"
        );
        let mirror = Mirror::replying(&[reply.as_bytes()]);
        assert!(mirror.failure().contains(told));
        assert_eq!(mirror.requested(), ["/set/a"]);
    }
}

#[test]
fn a_file_with_the_wrong_checksum_is_not_kept() {
    let mirror = Mirror::replying(&[WRONG]);
    let message = mirror.failure();
    assert!(message.contains("wrong checksum") && message.contains(ABC), "{message}");
    assert!(mirror.kept_files().is_empty());
}

#[test]
fn a_file_that_is_absent_or_far_too_large_is_asked_for_once() {
    for (reply, reason) in [(ABSENT, "404"), (HUGE, "far more")] {
        let mirror = Mirror::replying(&[reply]);
        assert!(mirror.failure().contains(reason));
        assert_eq!(mirror.requested(), ["/set/a"]);
    }
}

#[test]
fn a_silent_server_is_given_up() {
    let mut mirror = Mirror::replying(&[SILENCE]);
    mirror.cache.patience = Duration::from_millis(200);
    assert!(mirror.failure().contains("timeout"));
}

#[test]
fn offline_the_error_says_which_files_to_put_where() {
    let mut mirror = Mirror::replying(&[WHOLE]);
    mirror.cache.offline = true;
    let folder = mirror.cache.folder.join("set");
    let remedy = format!("put these files in {}:\n  publisher/a\n  publisher/b", folder.display());
    assert!(mirror.failure().ends_with(&remedy));

    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("a"), "by hand").unwrap();
    fs::write(folder.join("b"), "by hand").unwrap();
    assert_eq!(mirror.cache.fetch(&SET).unwrap(), folder);
    assert!(mirror.requested().is_empty());
}

#[test]
fn an_unknown_trace_is_bad_input_that_lists_the_known_ones() {
    let error = Mirror::replying(&[ABSENT]).cache.fetch_trace("office").unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains("`workplace-2015`"));
}

mod real_data {
    use super::*;

    #[test]
    #[ignore = "needs the real data"]
    fn the_traces_pass_their_checksums() {
        let shared = env::var_os("SWARM_SIM_SHARED")
            .expect("set SWARM_SIM_SHARED to the real data's folder");
        for trace in &TRACES {
            let real =
                fs::read(Path::new(&shared).join("data/traces").join(trace.files[0].0)).unwrap();
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", real.len());
            let mirror = Mirror::replying(&[&[head.as_bytes(), &real].concat()]);
            assert_eq!(fs::read(mirror.cache.fetch_trace(trace.name).unwrap()).unwrap(), real);
        }
    }
}

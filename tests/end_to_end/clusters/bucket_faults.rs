//! A bucket that is busy or that forbids something, as a mock on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::servers::isolate;
use crate::test_dir::{Printed, TestDir};

const DENIED: &str = "403 Forbidden\r\n\r\n<Error><Code>AccessDenied</Code></Error>";
const HEADERS: &str = "ETag: \"1\"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n";

/// Reads a request, and says what it is for and what an empty bucket would answer.
fn read_request(stream: &TcpStream) -> (&'static str, String) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
    reader.read_exact(&mut vec![0; length.map_or(0, |text| text.parse().unwrap())]).unwrap();
    let has = |text| head[0].contains(text);
    let fine = |body: &str| format!("200 OK\r\n{HEADERS}\r\n{body}");
    let byte = "Content-Length: 1\r\nContent-Range: bytes 0-0/1\r\n\r\n";
    match head[0].split(' ').next().unwrap() {
        _ if has("list-type") => ("list", fine("<ListBucketResult></ListBucketResult>")),
        _ if has("?upload") || has("uploadId") => {
            ("upload in parts", fine("<Result><UploadId>1</UploadId><ETag>1</ETag></Result>"))
        }
        "GET" => ("read", format!("206 Partial Content\r\n{HEADERS}{byte}0")),
        "HEAD" => ("read", format!("200 OK\r\n{HEADERS}Content-Length: 1\r\n\r\n")),
        "PUT" => ("write", fine("")),
        _ => ("delete", fine("<DeleteResult><Deleted><Key>k</Key></Deleted></DeleteResult>")),
    }
}

/// Runs on a bucket that answers as `fault` does, where that answers. An empty answer hangs up.
fn run_on(
    mut fault: impl FnMut(&str) -> Option<&'static str> + Send + 'static,
) -> (TestDir, Printed) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (purpose, usual) = read_request(&stream);
            let answer = fault(purpose).unwrap_or(&usual);
            if !answer.is_empty() {
                let _ = stream.write_all(format!("HTTP/1.0 {answer}").as_bytes());
            }
        }
    });
    let dir = TestDir::of_four();
    let mut command = dir.command("run scenario.json --checkpoints s3://lab");
    isolate(&mut command, &dir.path("")).envs([
        ("AWS_ENDPOINT", &*endpoint),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "made-up-id"),
        ("AWS_SECRET_ACCESS_KEY", "made-up-secret"),
    ]);
    let printed = command.output().unwrap().into();
    (dir, printed)
}

#[test]
fn a_missing_permission_is_named_before_any_work() {
    for denied in ["list", "write", "read", "upload in parts", "delete"] {
        let (dir, printed) = run_on(move |purpose| (purpose == denied).then_some(DENIED));
        printed.assert_ends(2, &[&format!("cannot {denied}: the server answers AccessDenied")]);
        assert_eq!(dir.files(), ["scenario.json", "trace.csv"]);
    }
}

#[test]
fn a_run_outlasts_a_busy_bucket_and_a_broken_line() {
    let (mut requests, mut deletions) = (0, 0);
    let (_lab, printed) = run_on(move |purpose| {
        requests += 1;
        deletions += u32::from(purpose == "delete");
        // Ten in a row take eleven seconds of pauses.
        (requests <= 10)
            .then_some("503 Service Unavailable\r\n\r\n")
            .or((purpose == "delete" && deletions == 1).then_some(""))
    });
    assert_eq!(printed.status, 0, "{}", printed.stderr);
}

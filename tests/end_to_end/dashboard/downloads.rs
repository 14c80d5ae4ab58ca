//! The queue of model downloads, behind a rebuild that lasts for as long as it is wanted.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ::dashboard::{ModelRequest, Server};
use serde_json::{Value, json};

use super::columns;
use crate::test_dir::TestDir;

fn ask(address: &str, route: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET /api/{route} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")
        .unwrap();
    stream
}

fn answer(address: &str, route: &str) -> String {
    let mut text = String::new();
    ask(address, route).read_to_string(&mut text).unwrap();
    text
}

#[track_caller]
fn await_downloads(address: &str, expected: &[Value]) {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let text = answer(address, "downloads");
        let list = serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap();
        let found = columns(&list, &["ticket", "is_waiting", "jobs_done", "jobs"]);
        if found == json!(expected) {
            return;
        }
        assert!(Instant::now() < deadline, "{found}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn two_are_rebuilt_at_once_eight_wait_and_one_that_is_given_up_makes_room() {
    let dir = TestDir::of_four().with_a_run();
    let server = Server::bind(&dir.path("swarm-sim.db"), "127.0.0.1:0", None).unwrap();
    let address = server.url().replace("http://", "").replace('/', "");
    let is_over = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&is_over);
    let serving = thread::spawn(move || {
        let endless = |request: ModelRequest| {
            while (request.progress)(3, 7) {
                thread::sleep(Duration::from_millis(10));
            }
            Err("given up".into())
        };
        server.serve(&endless, &|| seen.load(Ordering::Relaxed))
    });

    let (mut streams, mut expected) = (Vec::new(), Vec::new());
    for ticket in 0..10 {
        streams.push(ask(&address, &format!("runs/1/model?device=ann&ticket={ticket}")));
        let (is_waiting, jobs) = if ticket < 2 { (false, [3, 7]) } else { (true, [0, 0]) };
        expected.push(json!([ticket.to_string(), is_waiting, jobs[0], jobs[1]]));
        await_downloads(&address, &expected);
    }
    assert!(answer(&address, "runs/1/model?device=ann").starts_with("HTTP/1.1 429"));

    drop(streams.remove(0));
    expected.remove(0);
    expected[1] = json!(["2", false, 3, 7]);
    await_downloads(&address, &expected);
    is_over.store(true, Ordering::Relaxed);
    serving.join().unwrap().unwrap();
}

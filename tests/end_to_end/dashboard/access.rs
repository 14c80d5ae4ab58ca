//! Who is answered.

use super::Served;
use crate::test_dir::{Printed, TestDir};

const TOKEN_VARIABLE: &str = "SWARM_SIM_DASHBOARD_TOKEN";
const TOKEN: &str = "made-up-for-this-test";

#[test]
fn on_loopback_only_loopback_names_and_only_reading_are_answered() {
    let dir = TestDir::new(&[]);
    let served = Served::new(&dir);
    let status = |method, path, headers| served.ask(method, path, headers).status();
    assert_eq!(status("GET", "api/runs", &[("host", "localhost:1234")]), 200);
    assert_eq!(status("GET", "api/runs", &[("host", "rebound.example")]), 403);
    assert_eq!(status("GET", "", &[("host", "rebound.example")]), 403);
    assert_eq!(status("GET", "api/runs", &[("sec-fetch-site", "cross-site")]), 403);
    assert_eq!(status("DELETE", "api/runs/1", &[]), 405);
    assert_eq!(dir.files(), ["scenario.json", "trace.csv"], "it made a store");
}

#[test]
fn with_a_token_the_api_answers_only_its_holder() {
    let dir = TestDir::new(&[]);
    let served =
        Served::start(dir.command("dashboard --listen 127.0.0.1:0").env(TOKEN_VARIABLE, TOKEN));
    for route in ["api/runs", "api/events", "api/openapi.json", "api/runs/1/model?device=0"] {
        assert_eq!(served.ask("GET", route, &[]).status(), 401, "{route}");
    }
    let with =
        |token| served.ask("GET", "api/runs", &[("authorization", &format!("Bearer {token}"))]);
    assert_eq!(with(&TOKEN[1..]).status(), 401);
    assert_eq!(with(TOKEN).status(), 200);
    assert_eq!(served.ask("GET", "", &[]).status(), 200, "the page that asks for the token");
}

#[test]
fn a_dashboard_that_cannot_be_served_is_refused_before_anything_runs() {
    let dir = TestDir::of_four();
    dir.assert_refused("dashboard --listen 0.0.0.0:0", &["needs a token", TOKEN_VARIABLE]);
    dir.assert_refused("run scenario.json --dashboard=0.0.0.0:0", &["needs a token"]);
    dir.assert_refused("dashboard --listen 8080", &["HOST:PORT"]);
    dir.assert_refused("dashboard --listen 127.0.0.1:0 --db trace.csv", &["not a swarm-sim store"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    dir.assert_refused(&format!("dashboard --listen {}", taken.local_addr().unwrap()), &["in use"]);
    let mut weak = dir.command("dashboard --listen 127.0.0.1:0");
    Printed::of(weak.env(TOKEN_VARIABLE, "short")).assert_ends(2, &["at least 16"]);
    assert_eq!(dir.files(), ["scenario.json", "trace.csv"]);
}

//! The State API, through HTTP. `dashboard/tests` has the tests in a browser.

mod access;
mod answers;
mod downloads;
mod influence;
mod live;
mod moments;
mod own_scores;
mod routes;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use crate::test_dir::TestDir;

/// A dashboard's process, which ends with this.
struct Served {
    process: Child,
    url: String,
}

impl Served {
    fn new(dir: &TestDir) -> Self {
        Self::start(&mut dir.command("dashboard --listen 127.0.0.1:0"))
    }

    fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = first_url(process.stdout.take().unwrap());
        Self { process, url }
    }

    fn ask(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Response<Body> {
        let agent: Agent =
            Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |all, &(name, value)| all.header(name, value));
        agent.run(request.body(()).unwrap()).unwrap()
    }

    fn answer(&self, route: &str) -> (u16, Value) {
        let response = self.ask("GET", &format!("api/{route}"), &[]);
        let status = response.status().as_u16();
        (status, serde_json::from_reader(response.into_body().into_reader()).unwrap())
    }

    /// It asks again for as long as the answer says that it is partial.
    #[track_caller]
    fn get(&self, route: &str) -> Value {
        loop {
            let (status, value) = self.answer(route);
            assert_eq!(status, 200, "{route}: {value}");
            if value["progress"].as_f64().is_none_or(|progress| progress == 1.0) {
                return value;
            }
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn first_url(printed: impl std::io::Read) -> String {
    let mut lines = BufReader::new(printed).lines().map(Result::unwrap);
    let line = lines.find(|line| line.starts_with("Dashboard at ")).unwrap();
    line.split(' ').nth(2).unwrap().to_owned()
}

/// These keys of each element of a list.
fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |element: &Value| keys.iter().map(|&key| element[key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

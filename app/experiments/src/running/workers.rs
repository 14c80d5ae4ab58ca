//! Which workers a run uses, and how it reaches them.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use diagnostic::{Diagnostic, diagnostic};
use workers::{ClusterOptions, Tls};

use crate::Error;
use crate::remote::{DEFAULT_PORT, read_pem, read_token};

const TIMEOUT_MIN: Duration = Duration::from_millis(500);

/// Processes of `swarm-sim worker` that compute a run's jobs, and how to reach them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workers {
    /// Each is `HOST:PORT`. A name may stand for many addresses, which may change.
    pub names: Vec<String>,
    /// A file with their secret; by default it is in `SWARM_SIM_TOKEN`.
    pub token_file: Option<PathBuf>,
    /// Use TLS, and trust workers whose certificates this one signed.
    pub tls_ca: Option<PathBuf>,
    /// The name in their certificates, if it is not the one in `names`.
    pub tls_name: Option<String>,
    /// A worker is given up after this much silence; by default 10 s.
    pub timeout: Duration,
    /// A run with no threads of its own stops after this long without any worker; by default 60 s.
    pub wait: Duration,
}

impl Workers {
    /// The workers of these names, with the defaults.
    pub fn at(names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            names: names.into_iter().map(|name| name.to_string()).collect(),
            token_file: None,
            tls_ca: None,
            tls_name: None,
            timeout: Duration::from_secs(10),
            wait: Duration::from_secs(60),
        }
    }

    pub(super) fn resolve(&self) -> Result<ClusterOptions, Error> {
        let refuse = |problem: &str| Error::bad_input(format!("workers: {problem}"));
        let faults = [
            (self.names.is_empty(), "name at least one"),
            (self.timeout < TIMEOUT_MIN, "give a timeout of at least 0.5 seconds"),
            (self.tls_name.is_some() && self.tls_ca.is_none(), "tls_name needs tls_ca"),
        ];
        if let Some((_, problem)) = faults.iter().find(|(is_found, _)| *is_found) {
            return Err(refuse(problem));
        }
        let parse =
            |name: &String| parse_worker(name).map_err(|it| refuse(&format!("{name}: {it}")));
        let authority = self.tls_ca.as_ref().map(|file| read_pem("--tls-ca", file, "CERTIFICATE"));
        Ok(ClusterOptions {
            names: self.names.iter().map(parse).collect::<Result<_, _>>()?,
            lookup: |name| Ok(name.to_socket_addrs()?.collect()),
            token: read_token(self.token_file.as_deref())?,
            tls: authority
                .transpose()?
                .map(|authority| Tls { authority, name: self.tls_name.clone() }),
            timeout: self.timeout,
            patience: self.wait,
        })
    }
}

/// Gives `HOST:PORT`, with the default port if there is none.
pub fn parse_worker(text: &str) -> Result<String, Diagnostic> {
    let text = text.trim();
    let address =
        text.parse().or_else(|_| text.parse::<IpAddr>().map(|ip| (ip, DEFAULT_PORT).into()));
    let (host, port) = match (address.ok(), text.split_once(':')) {
        (Some::<SocketAddr>(address), _) if address.port() > 0 => return Ok(address.to_string()),
        (_, Some((host, port))) => (host, port.parse().unwrap_or(0)),
        (_, None) => (text, DEFAULT_PORT),
    };
    let is_host =
        !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let name = (is_host && port > 0).then(|| format!("{host}:{port}"));
    name.ok_or_else(|| {
        diagnostic!("give a host and a port, as in node1:{DEFAULT_PORT} or [::1]:{DEFAULT_PORT}")
    })
}

#[cfg(test)]
mod tests {
    use super::parse_worker;

    #[test]
    fn a_worker_is_a_host_with_or_without_a_port() {
        for (text, name) in [
            ("node1", "node1:7070"),
            (" a.b:9", "a.b:9"),
            ("::1", "[::1]:7070"),
            ("[::1]:9", "[::1]:9"),
        ] {
            assert_eq!(parse_worker(text).as_deref(), Ok(name));
        }
        for text in ["", ":9", "a:", "a:0", "127.0.0.1:0", "a:65536", "http://a:9", "a b"] {
            assert!(parse_worker(text).is_err(), "{text}");
        }
    }
}

//! How a server is reached: through which proxy, and trusting whom.

use std::time::Duration;

use diagnostic::{Diagnostic, diagnostic};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

pub(super) fn agent(url: &str, patience: Duration) -> Result<Agent, Diagnostic> {
    let uri = url.parse().map_err(|error| diagnostic!("this is no address ({error})"))?;
    let config = Agent::config_builder()
        .user_agent(concat!("swarm-sim/", env!("CARGO_PKG_VERSION")))
        // The checksum is of the file as published, so nothing may be decoded on the way.
        .accept_encoding("identity")
        .http_status_as_error(false)
        .proxy(proxy(&uri, |name| std::env::var(name).ok())?)
        .tls_config(TlsConfig::builder().root_certs(roots()).build())
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience));
    Ok(config.build().new_agent())
}

/// The system's certificates, or Mozilla's on one that has none, such as a slim container.
fn roots() -> RootCerts {
    let system = rustls_native_certs::load_native_certs().certs;
    if system.is_empty() {
        return RootCerts::WebPki;
    }
    system.iter().map(|der| Certificate::from_der(der).to_owned()).into()
}

/// Reads the variables as curl does. ureq alone would prefer `ALL_PROXY`, whatever the scheme, and
/// match no subdomain of a name in `NO_PROXY`.
fn proxy(
    uri: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, Diagnostic> {
    if matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        return Ok(None);
    }
    let setting = |prefix: &str| {
        let name = format!("{prefix}_proxy");
        [name.clone(), name.to_uppercase()].into_iter().find_map(|name| {
            variable(&name).filter(|value| !value.trim().is_empty()).map(|value| (name, value))
        })
    };
    let Some((name, address)) = uri.scheme_str().and_then(setting).or_else(|| setting("all"))
    else {
        return Ok(None);
    };
    // The value is not shown, since it may hold a password.
    let malformed = |_| diagnostic!("{name} is no proxy's address"; "write it as http://HOST:PORT");
    let plain = Proxy::new(address.trim()).map_err(malformed)?;
    let mut proxy = Proxy::builder(plain.protocol()).host(plain.host()).port(plain.port());
    if let Some(user) = plain.username() {
        proxy = proxy.username(user).password(plain.password().unwrap_or_default());
    }
    let exempt = setting("no").map(|(_, hosts)| hosts).unwrap_or_default();
    for host in exempt.split([',', ' ']).filter(|host| !host.is_empty()) {
        let domain = host.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build().map(Some).map_err(malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The port of the proxy through which `url` would go.
    fn port(url: &str, variables: &[(&str, &str)]) -> Result<Option<u16>, Diagnostic> {
        let uri = url.parse().unwrap();
        let value = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Ok(proxy(&uri, value)?.filter(|proxy| !proxy.is_no_proxy(&uri)).map(|proxy| proxy.port()))
    }

    #[test]
    fn the_schemes_own_variable_comes_before_all_proxy() {
        let both = [("ALL_PROXY", "socks5://proxy:1"), ("HTTPS_PROXY", "proxy:2")];
        assert_eq!(port("https://a.example/x", &both), Ok(Some(2)));
        assert_eq!(port("http://a.example/x", &both), Ok(Some(1)));
        assert_eq!(port("http://a.example/x", &both[1..]), Ok(None));
        assert_eq!(port("https://localhost/x", &both), Ok(None));
    }

    #[test]
    fn no_proxy_covers_a_domain_and_its_subdomains() {
        let variables = [("https_proxy", "http://proxy:2"), ("NO_PROXY", "other, lab.example")];
        let through = |host| port(&format!("https://{host}/x"), &variables).unwrap().is_some();
        assert_eq!(
            ["lab.example", "a.lab.example", "slab.example"].map(through),
            [false, false, true]
        );
    }

    #[test]
    fn a_malformed_proxy_is_named_without_its_password() {
        let error = port("https://a.example", &[("HTTPS_PROXY", "ftp://me:secret@proxy")])
            .unwrap_err()
            .to_string();
        assert!(error.starts_with("HTTPS_PROXY is no") && !error.contains("secret"), "{error}");
    }
}

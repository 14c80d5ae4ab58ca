//! Downloads over TLS, through a proxy on loopback that is also the mirror behind it.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::test_dir::{Printed, TestDir};

const HOST: &str = "mirror.localhost";
/// The SHA-256 of `abc`, which the error names if the mirror's three bytes have arrived.
const ARRIVED: &str = "3 bytes received have SHA-256 ba7816bf8f01cfea";

/// The proxy's address. Its certificate is in the test folder's `mirror.pem`.
fn serve(dir: &TestDir) -> String {
    let made = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
    dir.write("mirror.pem", made.cert.pem());
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![made.cert.der().clone()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        // A client that does not trust the certificate hangs up.
        listener.incoming().flatten().for_each(|client| _ = answer(client, Arc::clone(&config)));
    });
    address
}

fn answer(mut client: TcpStream, config: Arc<ServerConfig>) -> io::Result<()> {
    if let [5] = take(&mut client, 1)?[..] {
        // SOCKS 5: no password, and then a connection to a name and a port.
        let methods = take(&mut client, 1)?[0];
        take(&mut client, methods.into())?;
        client.write_all(&[5, 0])?;
        take(&mut client, 5 + HOST.len() + 2)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    } else {
        skip_head(&mut client)?;
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    let mut secure = StreamOwned::new(ServerConnection::new(config).unwrap(), client);
    skip_head(&mut secure)?;
    secure.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc")?;
    secure.flush()
}

fn take(from: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    from.read_exact(&mut bytes).map(|()| bytes)
}

fn skip_head(from: &mut impl Read) -> io::Result<()> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(take(from, 1)?);
    }
    Ok(())
}

fn download(dir: &TestDir, variables: &[(&str, &str)]) -> String {
    let mut command = dir.command("check scenario.json");
    command.env_clear().env("SWARM_SIM_CACHE", dir.path("cache")).envs(variables.iter().copied());
    command.env("SWARM_SIM_MIRROR", format!("https://{HOST}:1"));
    let printed = Printed::from(command.output().unwrap());
    assert_eq!(printed.status, 1, "{}", printed.stderr);
    printed.stderr
}

fn dir() -> TestDir {
    let dir = TestDir::new(&[]).with("trace", json!({ "name": "sfhh" }));
    dir.save();
    dir
}

#[test]
fn the_systems_certificates_are_trusted_and_no_others() {
    let dir = dir();
    let proxy = ("HTTPS_PROXY", &*serve(&dir));
    let said = download(&dir, &[proxy, ("SSL_CERT_FILE", "mirror.pem")]);
    assert!(said.contains(ARRIVED), "{said}");
    let said = download(&dir, &[proxy]);
    assert!(said.contains("SSL_CERT_FILE") && !said.contains("trying again"), "{said}");
}

#[test]
fn https_proxy_comes_before_a_socks_all_proxy_which_also_works_alone() {
    let dir = dir();
    let (address, trust) = (serve(&dir), ("SSL_CERT_FILE", "mirror.pem"));
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let unused = format!("socks5h://{}", mute.local_addr().unwrap());
    let said = download(&dir, &[("HTTPS_PROXY", &address), ("ALL_PROXY", &unused), trust]);
    assert!(said.contains(ARRIVED), "{said}");
    let said = download(&dir, &[("ALL_PROXY", &format!("socks5h://{address}")), trust]);
    assert!(said.contains(ARRIVED), "{said}");
}

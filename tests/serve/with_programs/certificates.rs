//! Downloads, the webhook and MQTT trust the system's authorities, which `SSL_CERT_FILE` stands in for here.

use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection};

use crate::feeds::*;
use crate::harness::*;
use crate::support::Folder;

/// Writes two authorities, `company.pem` and `stranger.pem`, and `server.pem`, which the company has signed.
fn make_certificates(folder: &Folder) {
    let signed = "-CA company.pem -CAkey company.key -addext subjectAltName=IP:127.0.0.1 \
                  -addext basicConstraints=CA:FALSE";
    for (name, options) in [("company", ""), ("stranger", ""), ("server", signed)] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {options}"
        );
        let output = Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder.path("")).output();
        assert!(output.unwrap().status.success(), "{arguments}");
    }
}

/// A server on loopback that does nothing but shake hands.
struct TlsServer {
    port: u16,
    /// For each client, whether it accepted the certificate.
    handshakes: Receiver<bool>,
}

impl TlsServer {
    fn start(folder: &Folder) -> Self {
        let certificate = CertificateDer::from_pem_file(folder.path("server.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(folder.path("server.key")).unwrap();
        let builder = ServerConfig::builder_with_provider(foreshock::network::cryptography());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(builder.with_single_cert(vec![certificate], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (sender, handshakes) = channel();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut connection = ServerConnection::new(config.clone()).unwrap();
                let is_accepted = connection.complete_io(&mut stream).is_ok() && !connection.is_handshaking();
                sender.send(is_accepted).ok();
            }
        });
        Self { port, handshakes }
    }

    fn was_trusted(&self) -> bool {
        self.handshakes.recv_timeout(Duration::from_secs(30)).expect("no client came")
    }
}

fn trusting(mut command: Command, authority: &str) -> Command {
    command.env("SSL_CERT_FILE", authority).env_remove("SSL_CERT_DIR");
    command
}

fn fetch_from(mirror: &TlsServer, folder: &Folder, authority: &str) -> String {
    let mut fetch = trusting(folder.command("dataset fetch skab"), authority);
    fetch.env("FORESHOCK_MIRROR", format!("https://127.0.0.1:{}", mirror.port));
    fetch.env("FORESHOCK_CACHE", "cache").env_remove("FORESHOCK_DATA");
    String::from_utf8(fetch.output().unwrap().stderr).unwrap()
}

#[test]
#[ignore = "needs openssl on the PATH"]
fn every_connection_trusts_the_authorities_of_the_system_and_no_others() {
    for (authority, is_trusted) in [("company.pem", true), ("stranger.pem", false)] {
        let folder = Folder::fitted_on_clean_rows();
        make_certificates(&folder);

        let mirror = TlsServer::start(&folder);
        fetch_from(&mirror, &folder, authority);
        assert_eq!(mirror.was_trusted(), is_trusted, "a download, with {authority}");
        assert!(fetch_from(&mirror, &folder, "absent.pem").contains("set SSL_CERT_FILE"));

        let broker = TlsServer::start(&folder);
        let webhook = TlsServer::start(&folder);
        let options = format!(
            "--mqtt mqtts://127.0.0.1:{} --topic rows --webhook https://127.0.0.1:{}",
            broker.port, webhook.port
        );
        let server = Server::spawn(&mut trusting(Server::command(&folder, &options), authority));
        server.post(&json_lines(&three_faults()));
        assert_eq!(broker.was_trusted(), is_trusted, "MQTT, with {authority}");
        assert_eq!(webhook.was_trusted(), is_trusted, "the webhook, with {authority}");
    }
}

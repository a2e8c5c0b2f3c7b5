//! What every outgoing connection shares: whom it trusts, and when it avoids a proxy.
//!
//! Downloads of data sets use it, and so do the webhook and the MQTT client of `foreshock serve`.

use std::io;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls_native_certs::CertificateResult;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};
use ureq::typestate::AgentScope;

/// The certificates of the authorities that may vouch for a server.
///
/// They are the system's, among which a company installs that of its proxy, or those that `SSL_CERT_FILE` and
/// `SSL_CERT_DIR` name. A system that has none, such as a bare container, gets a built-in copy of Mozilla's.
///
/// # Errors
/// If there should be certificates, and none of them can be read.
pub fn trusted_authorities() -> io::Result<&'static [CertificateDer<'static>]> {
    static SYSTEM: LazyLock<CertificateResult> = LazyLock::new(rustls_native_certs::load_native_certs);
    if !SYSTEM.certs.is_empty() {
        return Ok(&SYSTEM.certs);
    }
    match SYSTEM.errors.first() {
        None => Ok(webpki_root_certs::TLS_SERVER_ROOT_CERTS),
        Some(cause) => Err(io::Error::other(format!(
            "no server can be trusted, since the system's certificates cannot be read ({cause}); \
             set SSL_CERT_FILE to a PEM file of them"
        ))),
    }
}

/// The cryptography of every TLS connection.
#[allow(deprecated, reason = "the alternative to ring, AWS-LC, is a much larger C library for every user to compile")]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The settings of an HTTP client for `address`, to which the caller adds its timeouts.
///
/// # Errors
/// If the address is an HTTPS one, and [`trusted_authorities`] fails.
pub fn http_client(address: &Uri) -> io::Result<ConfigBuilder<AgentScope>> {
    let authorities = match trusted_authorities() {
        Ok(authorities) => authorities,
        Err(_) if address.scheme_str() == Some("http") => &[],
        Err(error) => return Err(error),
    };
    let roots = authorities.iter().map(|authority| Certificate::from_der(authority));
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography()).root_certs(roots.into()).build();
    let config = Agent::config_builder().tls_config(tls);
    // A proxy named in the environment would look for a loopback server on its own machine.
    if address.host().is_some_and(is_loopback) { Ok(config.proxy(None)) } else { Ok(config) }
}

/// Whether a host, as an address spells it, is this machine.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

//! HTTP and HTTPS requests, none of which can wait for ever.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::TlsConfig;

/// The most that one file may take, in case a server trickles it just fast enough to escape the timeout.
const FILE_TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Requests `address` and returns its body. Gives up on a server that is silent for `timeout`.
pub(super) fn open(address: &str, timeout: Duration) -> io::Result<impl Read> {
    // ureq's default cryptography, AWS-LC, is a much larger C library for every user to compile.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange; the files are public and checksummed")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography).build())
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_per_read(Some(timeout))
        .timeout_global(Some(FILE_TIME_LIMIT));
    let uri: Uri = address.parse().map_err(io::Error::other)?;
    // A proxy named in the environment would look for a loopback mirror on its own machine.
    if matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        config = config.proxy(None);
    }
    let response = config.build().new_agent().get(uri).call().map_err(ureq::Error::into_io)?;
    Ok(response.into_body().into_reader())
}

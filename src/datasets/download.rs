//! HTTP and HTTPS requests, none of which can wait for ever.

use std::io::{self, Read};
use std::time::Duration;

use ureq::http::Uri;

/// The most that one file may take, in case a server trickles it just fast enough to escape the timeout.
const FILE_TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Requests `address` and returns its body. Gives up on a server that is silent for `timeout`.
pub(super) fn open(address: &str, timeout: Duration) -> io::Result<impl Read> {
    let address: Uri = address.parse().map_err(io::Error::other)?;
    let config = crate::network::http_client(&address)?
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_per_read(Some(timeout))
        .timeout_global(Some(FILE_TIME_LIMIT));
    let response = config.build().new_agent().get(address).call().map_err(ureq::Error::into_io)?;
    Ok(response.into_body().into_reader())
}

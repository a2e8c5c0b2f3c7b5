//! Why a message or a request is not taken.

use std::fmt::Display;

use hyper::StatusCode;

/// A reason for the sender, with the status that it has over HTTP.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub reason: String,
    /// Whether the fault is the service's own, so that the same may be taken later.
    pub is_temporary: bool,
}

impl Refusal {
    /// One that is temporary if its `status` is a server's error.
    pub fn new(status: StatusCode, reason: impl Display) -> Self {
        Self { status, reason: reason.to_string(), is_temporary: status.is_server_error() }
    }

    /// The request makes no sense.
    pub fn bad(reason: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }

    /// There is no such path, asset, sensor or event.
    pub fn not_found(reason: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, reason)
    }

    /// The request is over a limit of size.
    pub fn too_large(reason: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, format!("{reason}; send it in smaller parts"))
    }

    /// A limit is reached for now.
    pub fn busy(reason: impl Display) -> Self {
        Self { is_temporary: true, ..Self::new(StatusCode::TOO_MANY_REQUESTS, format!("{reason}; try again shortly")) }
    }

    /// The service takes no more work.
    pub fn stopping() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the service is stopping; try again when it is back")
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(cause: rusqlite::Error) -> Self {
        let advice = "nothing is acknowledged until it can be; make room on its disk";
        Self::new(
            StatusCode::INSUFFICIENT_STORAGE,
            format!("the state folder cannot be written ({cause}), and {advice}"),
        )
    }
}

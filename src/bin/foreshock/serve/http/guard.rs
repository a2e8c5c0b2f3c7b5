//! Who may ask: whoever has the token, or without one, programs on this machine and the service's own page.

use std::net::SocketAddr;

use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, StatusCode};
use subtle::ConstantTimeEq;

use crate::Result;
use crate::serve::refusal::Refusal;

const SHORTEST_TOKEN: usize = 16;

/// What lets requests through.
pub struct Guard {
    token: Option<String>,
}

impl Guard {
    /// The guard of a service that listens on this `address`.
    ///
    /// # Errors
    /// Other machines could reach the `address`, and there is no sound `token`.
    pub fn new(address: SocketAddr, token: Option<String>) -> Result<Self> {
        let advice = "such as the output of `openssl rand -hex 16`";
        match &token {
            None if !address.ip().is_loopback() => Err(format!(
                "other machines can reach {address}, so it needs a token: set FORESHOCK_TOKEN to a secret, {advice}"
            )
            .into()),
            Some(token) if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(format!("FORESHOCK_TOKEN needs at least {SHORTEST_TOKEN} ASCII characters and no spaces, {advice}")
                    .into())
            }
            _ => Ok(Self { token }),
        }
    }

    /// Lets a request with these `headers` through, or not.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        match &self.token {
            // A browser never adds this header by itself, so no other site can borrow it.
            Some(token) => check_token(headers, token),
            None => check_site(headers),
        }
    }
}

fn check_token(headers: &HeaderMap, token: &str) -> Result<(), Refusal> {
    let offered = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let is_right = |(scheme, secret): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && secret.trim().as_bytes().ct_eq(token.as_bytes()).into()
    };
    if offered.is_some_and(is_right) {
        return Ok(());
    }
    Err(Refusal::new(
        StatusCode::UNAUTHORIZED,
        "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`",
    ))
}

fn check_site(headers: &HeaderMap) -> Result<(), Refusal> {
    // Another site can have its own name lead to this machine, but the browser then sends that name.
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !host.parse().is_ok_and(|authority: Authority| foreshock::network::is_loopback(authority.host())) {
        let reason = "without FORESHOCK_TOKEN, the service answers only to localhost and loopback addresses";
        return Err(Refusal::new(StatusCode::FORBIDDEN, reason));
    }
    let is_own_origin = headers.get(ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"));
    let is_own_site = headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none");
    if is_own_origin && is_own_site {
        return Ok(());
    }
    Err(Refusal::new(StatusCode::FORBIDDEN, "requests from other web sites are refused"))
}

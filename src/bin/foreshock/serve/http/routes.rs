//! What each path does.

use std::sync::Arc;
use std::time::Instant;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::{Value, json};

use super::bodies::Budget;
use super::guard::Guard;
use super::metrics;
use super::views::{self, Query};
use crate::serve::message::Message;
use crate::serve::refusal::Refusal;
use crate::serve::service::{Answer, EngineJob, Service};

const PAGE: &str = include_str!("../page/page.html");
const STYLE: &str = concat!(include_str!("../../../../report/page.css"), include_str!("../page/page.css"));
const SCRIPT: &str = concat!(include_str!("../../../../report/chart.js"), include_str!("../page/page.js"));
/// The page runs its own script alone, reaches nothing but the service, and cannot be shown within another.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// What every connection needs to answer a request.
pub struct Site {
    pub guard: Guard,
    pub budget: Budget,
    pub service: Arc<Service>,
}

/// An answer before it is sent.
struct Document {
    status: StatusCode,
    content_type: &'static str,
    bytes: Vec<u8>,
}

impl Document {
    fn new(content_type: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { status: StatusCode::OK, content_type, bytes: bytes.into() }
    }

    fn json(value: &Value) -> Self {
        Self::new("application/json", format!("{value}\n"))
    }

    fn refusal(refusal: Refusal) -> Self {
        Self { status: refusal.status, ..Self::json(&json!({ "error": refusal.reason })) }
    }
}

impl Site {
    /// The response to a request. A refusal is one too, with its reason in JSON.
    pub async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let is_query = request.method() == Method::GET;
        let Document { status, content_type, bytes } = self.route(request).await.unwrap_or_else(Document::refusal);
        match self.budget.hold(bytes) {
            Ok(bytes) => response(status, content_type, bytes),
            Err((refusal, _)) if is_query => {
                let Document { status, content_type, bytes } = Document::refusal(refusal);
                response(status, content_type, bytes.into())
            }
            // The rows have been taken, so the sender must hear that.
            Err((_, bytes)) => response(status, content_type, bytes.into()),
        }
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Document, Refusal> {
        let admitted = self.guard.check(request.headers());
        let query = Query::new(request.uri().query());
        let method = request.method().clone();
        let path = request.uri().path().to_owned();
        // The page holds no data, and has to load before it can ask for the token.
        match (method.as_str(), path.as_str()) {
            ("GET", "/") => return Ok(Document::new("text/html; charset=utf-8", PAGE)),
            ("GET", "/page.css") => return Ok(Document::new("text/css; charset=utf-8", STYLE)),
            ("GET", "/page.js") => return Ok(Document::new("text/javascript; charset=utf-8", SCRIPT)),
            ("GET" | "HEAD", "/healthz") => return Ok(self.health(admitted.is_ok())),
            _ => admitted?,
        }
        let view = match (method.as_str(), path.as_str()) {
            ("POST", "/rows") => return self.take_rows(request, &query).await,
            ("POST", "/forget") => {
                let asset = query.required("asset")?;
                self.service.ask(|reply| EngineJob::Forget { asset, reply }).await?;
                return Ok(Document::json(&json!({})));
            }
            ("GET", "/metrics") => {
                return Ok(Document::new(metrics::CONTENT_TYPE, self.service.work(metrics::text).await?));
            }
            ("GET", "/assets") => views::assets,
            ("GET", "/events") => views::events,
            ("GET", "/recent") => views::recent,
            ("POST", "/acknowledge") => views::acknowledge,
            ("POST", "/mute") => views::mute,
            ("POST", "/unmute") => views::unmute,
            _ => return Err(Refusal::not_found(format!("there is no {method} {path}; rows go to POST /rows"))),
        };
        self.service.work(move |service| Ok(Document::json(&view(service, &query)?))).await
    }

    async fn take_rows(&self, request: Request<Incoming>, query: &Query) -> Result<Document, Refusal> {
        let asset = query.optional("asset")?;
        let body = self
            .budget
            .read(request, &self.service)
            .await
            .inspect_err(|refusal| self.service.count_refusal(refusal))?;
        let started = Instant::now();
        let lines = self.service.take(Message::new(asset, None, body), Answer::Verdicts).await?;
        self.service.counters.latency.observe(started.elapsed().as_secs_f64());
        Ok(Document::new("application/x-ndjson", lines))
    }

    /// Anyone may learn whether rows can come in, but only one who `is_admitted` learns why not.
    fn health(&self, is_admitted: bool) -> Document {
        let log = self.service.log();
        let (status, word) = match log.problems() {
            problems if problems.keys().any(|part| part.is_vital()) => (StatusCode::SERVICE_UNAVAILABLE, "failing"),
            problems if !problems.is_empty() => (StatusCode::OK, "degraded"),
            _ => (StatusCode::OK, "ok"),
        };
        let problems = is_admitted.then(|| log.problems());
        Document { status, ..Document::json(&json!({ "status": word, "problems": problems })) }
    }
}

fn response(status: StatusCode, content_type: &'static str, bytes: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(bytes));
    *response.status_mut() = status;
    let mut set = |name, value| _ = response.headers_mut().insert(name, HeaderValue::from_static(value));
    set(header::CONTENT_TYPE, content_type);
    set(header::CACHE_CONTROL, "no-store");
    set(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    if content_type.starts_with("text/html") {
        set(header::CONTENT_SECURITY_POLICY, POLICY);
    }
    match status {
        StatusCode::UNAUTHORIZED => {
            set(header::WWW_AUTHENTICATE, "Bearer");
            set(header::CONNECTION, "close");
        }
        StatusCode::TOO_MANY_REQUESTS => set(header::RETRY_AFTER, "1"),
        _ => {}
    }
    response
}

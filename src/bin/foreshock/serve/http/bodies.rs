//! The bodies of requests and answers, in bounded time and memory.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::CONTENT_ENCODING;
use hyper::{Request, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::serve::refusal::Refusal;
use crate::serve::service::Service;

const LARGEST_BODY: usize = 4 << 20;
const READING_TIME: Duration = Duration::from_secs(30);
/// What all connections together may hold, besides a small body each. So large ones never crowd out small ones.
const BUDGET: usize = 256 << 20;
const SMALL_BODY: usize = 64 << 10;

/// The bytes that bodies may still take.
pub struct Budget(Arc<Semaphore>);

/// Bytes that count against the budget until they are dropped.
struct Held {
    bytes: Vec<u8>,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn too_large() -> Refusal {
    Refusal::too_large(format!("a body has at most {LARGEST_BODY} bytes"))
}

impl Budget {
    /// One of which nothing is taken.
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(BUDGET)))
    }

    /// The share of a body that grows `from` one length `to` another.
    fn share(&self, from: usize, to: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let bytes = to.max(SMALL_BODY) - from.max(SMALL_BODY);
        let share = self.0.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
        share.map_err(|_| Refusal::busy("too many large bodies are under way"))
    }

    /// Counts `bytes` for as long as they exist, or gives them back if there is no room.
    pub fn hold(&self, bytes: Vec<u8>) -> Result<Bytes, (Refusal, Vec<u8>)> {
        match self.share(0, bytes.len()) {
            Ok(share) => Ok(Bytes::from_owner(Held { bytes, _share: share })),
            Err(refusal) => Err((refusal, bytes)),
        }
    }

    /// The whole body of a `request`, unzipped.
    pub async fn read(&self, request: Request<Incoming>, service: &Arc<Service>) -> Result<Bytes, Refusal> {
        let is_zipped = match request.headers().get(CONTENT_ENCODING).map(|encoding| encoding.as_bytes()) {
            None | Some(b"identity") => false,
            Some(b"gzip") => true,
            Some(_) => {
                return Err(Refusal::new(
                    StatusCode::UNSUPPORTED_MEDIA_TYPE,
                    "a body is plain, or gzip; send it without this Content-Encoding",
                ));
            }
        };
        let too_slow =
            |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("a body must come within {READING_TIME:?}"));
        let body = tokio::time::timeout(READING_TIME, self.collect(request.into_body())).await.map_err(too_slow)??;
        if !is_zipped {
            return Ok(body);
        }
        self.hold(service.work(move |_| unzip(&body)).await?).map_err(|(refusal, _)| refusal)
    }

    async fn collect(&self, mut body: Incoming) -> Result<Bytes, Refusal> {
        if body.size_hint().lower() > LARGEST_BODY as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        let mut share = self.share(0, 0)?;
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(Refusal::bad)?.into_data() else { continue };
            if bytes.len() + data.len() > LARGEST_BODY {
                return Err(too_large());
            }
            share.merge(self.share(bytes.len(), bytes.len() + data.len())?);
            bytes.extend_from_slice(&data);
        }
        Ok(Bytes::from_owner(Held { bytes, _share: share }))
    }
}

fn unzip(zipped: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    let read = MultiGzDecoder::new(zipped).take(LARGEST_BODY as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Refusal::bad(format!("the body is not gzip: {cause}")))?;
    if bytes.len() > LARGEST_BODY { Err(too_large()) } else { Ok(bytes) }
}

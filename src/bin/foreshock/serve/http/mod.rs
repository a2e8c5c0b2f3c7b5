//! HTTP connections, and the limits that keep one client from holding up another.

mod bodies;
mod guard;
mod metrics;
mod routes;
mod views;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};

use self::bodies::Budget;
pub use self::guard::Guard;
use self::routes::Site;
use super::service::Service;

/// Under the usual limit of 1,024 open files.
const MOST_CONNECTIONS: usize = 800;
/// Further connections that are kept for as long as it takes to refuse them.
const MOST_REFUSED: usize = 100;
/// The most bytes of a request before its body.
const LONGEST_HEAD: usize = 64 << 10;
/// A connection ends if its first request does not begin within this time, or a later one within that. A client that
/// does not read its answers makes no more requests either.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
const NEXT_REQUEST: Duration = Duration::from_secs(75);
/// How long a client may go on sending after the last answer.
const LINGER: Duration = Duration::from_secs(2);

/// Answers requests for as long as the process lives.
pub async fn listen(listener: TcpListener, guard: Guard, service: Arc<Service>) {
    let site = Arc::new(Site { guard, budget: Budget::new(), service });
    let all_slots = Arc::new(Semaphore::new(MOST_CONNECTIONS + MOST_REFUSED));
    let serving_slots = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(slot) = all_slots.clone().acquire_owned().await {
        let mut stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(cause) => {
                site.service.log().note(&format!("cannot accept a connection: {cause}"));
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let site = site.clone();
        let serving_slot = serving_slots.clone().try_acquire_owned();
        tokio::spawn(async move {
            match serving_slot {
                Ok(_serving_slot) => serve_connection(&mut stream, &site).await,
                Err(_) => refuse(&mut stream).await,
            }
            // Closing with unread input would reset the connection, and the client might never see its refusal.
            stream.shutdown().await.ok();
            timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await.ok();
            drop(slot);
        });
    }
}

/// Answers the requests of one connection, until it ends or stalls.
async fn serve_connection(stream: &mut TcpStream, site: &Site) {
    stream.set_nodelay(true).ok();
    let requested = Notify::new();
    let answer = service_fn(|request| {
        requested.notify_one();
        async { Ok::<_, Infallible>(site.answer(request).await) }
    });
    let connection = http1::Builder::new().max_buf_size(LONGEST_HEAD).serve_connection(TokioIo::new(stream), answer);
    let stalled = async {
        let mut longest_wait = FIRST_REQUEST;
        while timeout(longest_wait, requested.notified()).await.is_ok() {
            longest_wait = NEXT_REQUEST;
        }
    };
    tokio::select! {
        _ = connection => {}
        () = stalled => {}
    }
}

/// Tells a client that there are too many connections, without reading its request.
async fn refuse(stream: &mut TcpStream) {
    let body = format!("{{\"error\":\"there are {MOST_CONNECTIONS} connections already; try again shortly\"}}\n");
    let head =
        "HTTP/1.1 429 Too Many Requests\r\nconnection: close\r\nretry-after: 1\r\ncontent-type: application/json";
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).await.ok();
}

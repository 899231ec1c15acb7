//! The HTTP port: metrics, a health check and a live page. Nothing here changes the cache.

mod guard;
mod keys;
mod lists;
mod metrics;
mod overview;
mod routes;
mod tail;
mod words;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::dispatch::Instance;
use guard::Addresses;
use routes::Site;

/// Further connections wait to be accepted.
const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 32 * 1024;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection carries one request, so this bounds a slow reader too.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);

pub fn serve(instance: &Arc<Instance>, listeners: Vec<TcpListener>) {
    let site = Arc::new(Site::new(instance.clone()));
    for listener in listeners {
        tokio::spawn(accept(site.clone(), listener));
    }
}

async fn accept(site: Arc<Site>, listener: TcpListener) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, remote)) => {
                let site = site.clone();
                tokio::spawn(async move {
                    if let Err(error) = serve_connection(&site, stream).await {
                        tracing::debug!("Lost HTTP client {remote}: {error}");
                    }
                    drop(permit);
                });
            }
            Err(error) => {
                tracing::debug!("Could not accept an HTTP connection: {error}");
                // Retrying at once would spin while descriptors are short.
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn serve_connection(
    site: &Site,
    stream: TcpStream,
) -> Result<(), Box<dyn std::error::Error>> {
    let addresses = Addresses {
        from: stream.peer_addr()?.ip(),
        to: stream.local_addr()?.ip(),
    };
    let answer = |request: hyper::Request<_>| async move {
        Ok::<_, Infallible>(site.answer(&request.into_parts().0, addresses).await)
    };
    let connection = http1::Builder::new()
        .keep_alive(false)
        .max_buf_size(MAX_HEAD_BYTES)
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service_fn(answer));
    Ok(timeout(CONNECTION_TIMEOUT, connection).await??)
}

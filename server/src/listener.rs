//! Accepts connections, a bounded number at a time, and lets requests finish when the server stops.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::log;
use crate::server::Server;

/// How long a connection may take to begin its next request.
const IDLE: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_secs(5);

pub type Peer = Extension<SocketAddr>;

pub async fn listen(server: &Server, listener: TcpListener, router: Router) {
    let (permits, open) = (Arc::new(Semaphore::new(server.config.bounds.connections)), GracefulShutdown::new());
    let router = TowerToHyperService::new(router);
    loop {
        // Those over the limit wait in the kernel's queue.
        let arrival = async { (permits.clone().acquire_owned().await, listener.accept().await) };
        let (permit, accepted) = tokio::select! {
            arrival = arrival => arrival,
            _ = server.stopped() => break,
        };
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                log::warn("accept_failed", json!({"cause": error.to_string()}));
                sleep(Duration::from_millis(200)).await;
                continue;
            }
        };
        let (_, router) = (stream.set_nodelay(true), router.clone());
        let service = service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(peer);
            router.call(request)
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(256 << 10);
        let connection = open.watch(builder.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move { drop((connection.await, permit)) });
    }
    drop(listener);
    let _ = timeout(FAREWELL, open.shutdown()).await;
}

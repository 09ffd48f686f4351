//! The parts of a request, each bounded and with its faults as JSON.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use worldscript::message;

use crate::fault::Fault;
use crate::inputs::parse_json;
use crate::listener::Peer;
use crate::record::Author;
use crate::server::Server;

const BODY_PATIENCE: Duration = Duration::from_secs(60);

pub struct Query<T>(pub T);

/// Whatever its content type says. No body at all is `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Server> for Query<T> {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, _: &Server) -> Result<Self, Fault> {
        axum::extract::Query::try_from_uri(&parts.uri).map(|query| Self(query.0)).map_err(Fault::malformed)
    }
}

impl<T: DeserializeOwned> FromRequest<Server> for JsonBody<T> {
    type Rejection = Fault;

    async fn from_request(request: Request, server: &Server) -> Result<Self, Fault> {
        let bytes = read_body(request.into_body(), server.config.bounds.body_bytes).await?;
        parse_json(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

impl FromRequestParts<Server> for Author {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, Fault> {
        let address = Peer::from_request_parts(parts, server).await.ok().map(|peer| peer.ip().to_string());
        let actor = parts.headers.get("x-actor").filter(|actor| !actor.is_empty());
        let by = actor.map_or("token".into(), |actor| percent_decode(actor.as_bytes()).decode_utf8_lossy());
        Ok(Self { by: by.chars().take(128).collect(), address, note: None })
    }
}

impl Author {
    pub fn noting(self, note: Option<String>) -> Self {
        Self { note: note.map(|note| note.chars().take(1024).collect()), ..self }
    }
}

pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Fault> {
    let is_sized = body.size_hint().exact().is_some();
    if body.size_hint().lower() > limit as u64 {
        return Err(Fault::too_large(limit));
    }
    let read = timeout(BODY_PATIENCE, to_bytes(body, limit)).await.map_err(|_| {
        let fault = message!("the body took over a minute to arrive", "请求体超过一分钟仍未传完");
        Fault::new(StatusCode::REQUEST_TIMEOUT, "too_slow", fault)
    })?;
    read.map_err(|error| if is_sized { Fault::malformed(error) } else { Fault::too_large(limit) })
}

/// The size of a page.
pub fn page_size(asked: Option<usize>, default: usize, most: usize) -> Result<usize, Fault> {
    Some(asked.unwrap_or(default))
        .filter(|size| (1..=most).contains(size))
        .ok_or_else(|| Fault::malformed(format_args!("`limit` must be from 1 to {most}")))
}

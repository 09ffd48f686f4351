//! The files that `ws run` can take: the image, a snapshot and the experience library.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tokio::task::block_in_place;
use worldscript::ExperienceLibrary;

use crate::fault::Fault;
use crate::server::Server;

pub async fn image(State(server): State<Server>) -> Result<Response, Fault> {
    let program = server.ask(|served| served.world.program().clone()).await?.value;
    Ok(download("program.wsb", block_in_place(|| program.to_bytes())))
}

pub async fn snapshot(State(server): State<Server>) -> Result<Response, Fault> {
    let _turn = server.copying.acquire().await;
    let capture = server.ask(|served| served.world.capture()).await?.value;
    Ok(download(&format!("tick-{}.wss", capture.tick()), block_in_place(move || capture.into_bytes())))
}

pub async fn experience(State(server): State<Server>) -> Result<Json<ExperienceLibrary>, Fault> {
    Ok(Json(server.ask(|served| served.world.experience()).await?.value))
}

fn download(name: &str, bytes: Vec<u8>) -> Response {
    ([(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))], bytes).into_response()
}

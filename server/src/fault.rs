//! Why a request was refused, as its answer says it.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use worldscript::{Error, ErrorKind, Message, message};

#[derive(Clone, Debug)]
pub struct Fault {
    pub status: StatusCode,
    /// Stable, for programs.
    pub code: &'static str,
    pub message: Message,
    pub details: Option<Box<Value>>,
}

impl Fault {
    pub fn new(status: StatusCode, code: &'static str, message: Message) -> Self {
        Self { status, code, message, details: None }
    }

    #[must_use]
    pub fn with(self, details: Value) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    pub fn malformed(cause: impl std::fmt::Display) -> Self {
        let fault = message!("the request is malformed: {cause}", "请求格式有误：{cause}");
        Self::new(StatusCode::BAD_REQUEST, "malformed", fault)
    }

    pub fn too_large(limit: usize) -> Self {
        let fault = message!("the body is over the limit of {limit} bytes", "请求体超过了 {limit} 字节的上限");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", fault)
    }

    pub fn busy(message: Message) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "busy", message)
    }

    pub fn stopping() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", message!("the server is stopping", "服务器正在停止"))
    }

    pub fn not_durable() -> Self {
        let fault = message!(
            "nothing was changed: the data folder cannot be written (is the disk full?), so a crash would lose the change",
            "未做任何更改：数据文件夹无法写入（磁盘是否已满？），这项更改在崩溃后会丢失"
        );
        Self::new(StatusCode::INSUFFICIENT_STORAGE, "not_durable", fault)
    }
}

impl From<Error> for Fault {
    fn from(Error { kind, message }: Error) -> Self {
        let (status, code) = match kind {
            ErrorKind::Program => (StatusCode::BAD_REQUEST, "bad_program"),
            ErrorKind::Image => (StatusCode::BAD_REQUEST, "bad_image"),
            ErrorKind::Name => (StatusCode::BAD_REQUEST, "bad_name"),
            ErrorKind::Patch => (StatusCode::BAD_REQUEST, "bad_patch"),
            ErrorKind::Input => (StatusCode::BAD_REQUEST, "bad_input"),
            ErrorKind::Filter => (StatusCode::BAD_REQUEST, "bad_filter"),
            ErrorKind::Limit | ErrorKind::Budget => (StatusCode::BAD_REQUEST, "over_limit"),
            ErrorKind::Loss => (StatusCode::CONFLICT, "would_drop"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "storage"),
        };
        Self::new(status, code, message)
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let Self { status, code, message: Message { english, chinese }, details } = self;
        let mut error = json!({"code": code, "message": english, "message_zh": chinese});
        if let Some(details) = details {
            error["details"] = *details;
        }
        let mut response = (status, Json(json!({"error": error}))).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

//! Who may do what: one token for everything, and one that can only read.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use worldscript::{Error, ErrorKind, Result, message};

use crate::config::Secrets;
use crate::fault::Fault;
use crate::record::digest;
use crate::store::Folder;

/// Digests, so that the time that a comparison takes tells nothing about a token.
pub struct Tokens {
    full: String,
    read_only: String,
}

/// What the token of a request allows. The guard leaves it among the request's extensions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Full,
    ReadOnly,
}

impl Tokens {
    pub fn load(secrets: &Secrets, folder: &Folder) -> Result<Self> {
        let load = |name, given: &Option<String>| {
            folder.secret(name, "", given.as_deref()).map(|token| digest(token.as_bytes()))
        };
        let (full, read_only) = (load("token", &secrets.token)?, load("read-token", &secrets.read_token)?);
        if full == read_only {
            let fault = message!("the read-only token must differ from the full one", "只读令牌必须与完整令牌不同");
            return Err(Error::new(ErrorKind::Input, fault));
        }
        Ok(Self { full, read_only })
    }

    fn access(&self, request: &Request) -> Option<Access> {
        let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
        let token = scheme.eq_ignore_ascii_case(b"bearer ").then(|| digest(token.trim_ascii()))?;
        (token == self.full).then_some(Access::Full).or((token == self.read_only).then_some(Access::ReadOnly))
    }
}

pub async fn guard(State(tokens): State<Arc<Tokens>>, mut request: Request, next: Next) -> Result<Response, Fault> {
    let access = tokens.access(&request).ok_or_else(|| {
        let fault = message!(
            "this needs `Authorization: Bearer TOKEN`, with the server's WS_TOKEN or the file `token` in its data folder",
            "需要 `Authorization: Bearer 令牌`；令牌是服务器的 WS_TOKEN，或其数据文件夹里的 `token` 文件"
        );
        Fault::new(StatusCode::UNAUTHORIZED, "unauthorized", fault)
    })?;
    if access == Access::ReadOnly && !request.method().is_safe() {
        return Err(Fault::new(
            StatusCode::FORBIDDEN,
            "read_only",
            message!("this token can only read", "这个令牌只能读取"),
        ));
    }
    request.extensions_mut().insert(access);
    Ok(next.run(request).await)
}

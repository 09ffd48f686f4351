//! Posts each event, in order and at least once, signed as <https://www.standardwebhooks.com> describes.

use std::time::Duration;

use axum::http::Uri;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use ring::hmac;
use tokio::task::block_in_place;
use ureq::Agent;

use super::Outbox;
use crate::client::agent;
use crate::store::Row;

pub struct Webhook {
    url: Uri,
    key: hmac::Key,
    agent: Agent,
}

impl Webhook {
    /// A secret is its own key, unless it is `whsec_` and the key in Base64.
    pub fn new(url: Uri, secret: &str) -> Self {
        let decoded = secret.strip_prefix("whsec_").and_then(|key| STANDARD.decode(key).ok());
        let key = hmac::Key::new(hmac::HMAC_SHA256, decoded.as_deref().unwrap_or(secret.as_bytes()));
        Self { url, key, agent: agent(Duration::from_secs(10)) }
    }

    pub async fn run(self, mut outbox: Outbox) {
        loop {
            let post_all = |rows: Vec<std::sync::Arc<Row>>, outbox: &mut Outbox| {
                rows.iter().try_for_each(|row| self.post(row).map(|()| outbox.confirm(row.id)))
            };
            let rows = outbox.next().await.map_err(|error| error.to_string());
            if let Err(cause) = rows.and_then(|rows| block_in_place(|| post_all(rows, &mut outbox))) {
                outbox.back_off(cause).await;
            }
        }
    }

    fn post(&self, row: &Row) -> Result<(), String> {
        let (id, time) = (format!("evt_{:08x}_{}", row.run, row.id), Timestamp::now().as_second());
        let signature = hmac::sign(&self.key, format!("{id}.{time}.{}", row.json).as_bytes());
        let request = (self.agent.post(&self.url))
            .content_type("application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
        let mut response = request.send(&row.json).map_err(|error| error.to_string())?;
        // Reading the answer to its end lets the connection be used again.
        let _ = response.body_mut().with_config().limit(64 << 10).read_to_vec();
        if response.status().is_success() { Ok(()) } else { Err(format!("it answered {}", response.status())) }
    }
}

//! Where events are sent. Sinks come from the operator's configuration alone.

mod mqtt;
mod outbox;
mod webhook;

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::Uri;
use tokio::time::{sleep, timeout};
use worldscript::{Error, ErrorKind, Result, message};

use self::mqtt::Broker;
use self::outbox::Outbox;
pub use self::outbox::Progress;
use self::webhook::Webhook;
use crate::config::Config;
use crate::record::digest;
use crate::server::Server;
use crate::store::Stream;

/// The configured sinks, checked before anything else is done.
pub struct Routes {
    webhooks: Vec<Uri>,
    broker: Option<Broker>,
}

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

impl Routes {
    pub fn parse(config: &Config) -> Result<Self> {
        let mut webhooks = Vec::new();
        for url in &config.webhooks {
            let url = parse_url("--webhook", url, ["http", "https"])?;
            if !webhooks.contains(&url) {
                webhooks.push(url);
            }
        }
        Ok(Self { webhooks, broker: config.mqtt.as_ref().map(Broker::parse).transpose()? })
    }

    /// Opens the outboxes, so that they take every event from now on, and gives the tasks that empty them.
    pub fn start(self, server: &Server) -> Result<Vec<Task>> {
        let mut tasks: Vec<Task> = Vec::new();
        for url in self.webhooks {
            let secret = server.folder.secret("webhook-secret", "whsec_", server.config.secrets.webhook.as_deref())?;
            let outbox = Outbox::open(server, name_of(&url))?;
            tasks.push(Box::pin(Webhook::new(url, &secret).run(outbox)));
        }
        if let Some(broker) = self.broker {
            let outbox = Outbox::open(server, name_of(&broker.url))?;
            tasks.push(Box::pin(broker.run(server.clone(), outbox)));
        }
        Ok(tasks)
    }
}

/// Gives the sinks that are up a moment to take the last events. The rest wait for the next start.
pub async fn drain(server: &Server) {
    let is_busy = |sink: &Progress| {
        sink.is_up.load(Relaxed) && sink.delivered.load(Relaxed) < server.feed(Stream::Events).latest()
    };
    let wait = async {
        while server.metrics.sinks.lock().unwrap().iter().any(|sink| is_busy(sink)) {
            sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = timeout(Duration::from_secs(2), wait).await;
}

/// The message does not quote the address, which may hold a secret.
fn parse_url(option: &str, text: &str, [plain, secure]: [&str; 2]) -> Result<Uri> {
    let is_usable =
        |url: &Uri| url.host().is_some() && url.scheme_str().is_some_and(|own| own == plain || own == secure);
    text.trim().parse().ok().filter(is_usable).ok_or_else(|| {
        let fault = message!(
            "{option} needs an address that starts with {plain}:// or {secure}://",
            "{option} 需要以 {plain}:// 或 {secure}:// 开头的地址"
        );
        Error::new(ErrorKind::Input, fault)
    })
}

/// Tells sinks apart without showing a path or a password.
fn name_of(url: &Uri) -> String {
    let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
    format!("{scheme}://{host}#{}", &digest(url.to_string().as_bytes())[..8])
}

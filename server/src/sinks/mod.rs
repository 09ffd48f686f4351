//! Where events are sent. Sinks come from the operator's configuration alone.

mod mqtt;
mod outbox;
mod refused;
mod roster;
mod webhook;

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::Uri;
use tokio::time::{sleep, timeout};
use worldscript::{Error, ErrorKind, Result, message};

use self::mqtt::Broker;
pub use self::mqtt::check_inputs;
use self::outbox::Outbox;
pub use self::outbox::Progress;
use self::roster::{Identity, Roster};
use self::webhook::Webhook;
use crate::config::Config;
use crate::server::Server;
use crate::store::Stream;

/// The configured sinks, checked before anything else is done.
pub struct Routes {
    webhooks: Vec<(Identity, Uri)>,
    broker: Option<Broker>,
}

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

impl Routes {
    pub fn parse(config: &Config) -> Result<Self> {
        let mut webhooks = Vec::<(Identity, Uri)>::new();
        for option in &config.webhooks {
            let named = option.split_once('=').filter(|(name, _)| !name.contains(':'));
            let url = parse_url("--webhook", named.map_or(option, |(_, url)| url), ["http", "https"])?;
            let identity = Identity::new(named.map(|(name, _)| name.trim()), &url)?;
            match webhooks.iter().find(|(other, _)| other.name == identity.name) {
                None => webhooks.push((identity, url)),
                Some((_, other)) if *other == url => {}
                Some(_) => {
                    let name = identity.name;
                    let fault = message!("two webhooks are named `{name}`", "有两个 webhook 都叫 `{name}`");
                    return Err(Error::new(ErrorKind::Input, fault));
                }
            }
        }
        if let Some(secret) = config.secrets.webhook.as_ref().filter(|_| !webhooks.is_empty()) {
            webhook::key_of(secret).map_err(|error| error.at("WS_WEBHOOK_SECRET"))?;
        }
        Ok(Self { webhooks, broker: config.mqtt.as_ref().map(Broker::parse).transpose()? })
    }

    /// Opens the outboxes, so that they take every event from now on, and gives the tasks that empty them.
    pub fn start(self, server: &Server) -> Result<Vec<Task>> {
        let broker = self.broker.map(|broker| Identity::new(None, &broker.url).map(|it| (it, broker))).transpose()?;
        let identities = self.webhooks.iter().map(|it| &it.0).chain(broker.iter().map(|it| &it.0));
        let (roster, mut tasks) = (Roster::call(server, identities.collect())?, Vec::<Task>::new());
        for (identity, url) in self.webhooks {
            let secret = server.folder.secret("webhook-secret", "whsec_", server.config.secrets.webhook.as_deref())?;
            let key =
                webhook::key_of(&secret).map_err(|error| error.at(server.folder.file("webhook-secret").display()))?;
            tasks.push(Box::pin(Webhook::new(url, key).run(Outbox::open(server, &identity.name, &roster)?)));
        }
        if let Some((identity, broker)) = broker {
            tasks.push(Box::pin(broker.run(server.clone(), Outbox::open(server, &identity.name, &roster)?)));
        }
        roster.store(server);
        Ok(tasks)
    }
}

/// Gives the sinks that are up a moment to take the last events. The rest wait for the next start.
pub async fn drain(server: &Server) {
    let is_busy = |sink: &Progress| sink.is_up() && sink.delivered.load(Relaxed) < server.feed(Stream::Events).latest();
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

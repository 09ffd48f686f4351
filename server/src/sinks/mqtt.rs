//! Readings from an MQTT broker, and events to it, both at least once.
//!
//! A message is acknowledged after its readings are synced, and an event leaves the outbox when the broker has
//! acknowledged it. The broker keeps the session, and with it the readings that arrive while the server is down.

use std::convert::Infallible;
use std::error::Error as Failure;

use axum::http::Uri;
use rumqttc::{AckMode, AsyncClient, Event, EventLoop, Incoming, MqttOptions, Publish, PublishOptions, QoS, Transport};
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, Receiver, Sender};
use worldscript::{Error, ErrorKind, Result, message};

use super::{Outbox, parse_url};
use crate::config::Mqtt;
use crate::fault::Fault;
use crate::inputs::{Inputs, parse_json};
use crate::log;
use crate::record::digest;
use crate::server::Server;

/// The protocol's own limit. A lower one would break the connection at a message that then comes again for ever.
const LARGEST_PACKET: usize = 256 << 20;
const MESSAGES_AT_ONCE: usize = 256;

pub struct Broker {
    pub url: Uri,
    config: Mqtt,
}

/// A connection ends only by failing.
type Broken<T = Infallible> = Result<T, Box<dyn Failure + Send + Sync>>;

impl Broker {
    pub fn parse(config: &Mqtt) -> Result<Self> {
        let url = parse_url("--mqtt", &config.url, ["mqtt", "mqtts"])?;
        let refuse = |fault| Err(Error::new(ErrorKind::Input, fault));
        if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            return refuse(message!(
                "give the broker's user as --mqtt-user, and the password as WS_MQTT_PASSWORD",
                "请用 --mqtt-user 给出用户名，用 WS_MQTT_PASSWORD 给出密码"
            ));
        }
        let mut topics = config.inputs.iter().map(|(topic, _)| topic).chain([&config.prefix]);
        if let Some(topic) = topics.find(|topic| topic.is_empty() || topic.contains(['+', '#', '\0'])) {
            return refuse(message!(
                "`{topic}` is not the name of one MQTT topic",
                "`{topic}` 不是单个 MQTT 主题的名字"
            ));
        }
        Ok(Self { url, config: config.clone() })
    }

    pub async fn run(self, server: Server, mut outbox: Outbox) {
        loop {
            let Err(cause) = self.connect(&server, &mut outbox).await;
            outbox.back_off(cause.to_string()).await;
        }
    }

    fn options(&self, server: &Server) -> Broken<MqttOptions> {
        // The same for one data folder at every start, and within the 23 letters that every broker takes.
        let identity = server.folder.secret("mqtt-session", "", None)?;
        let id = format!("ws{}", &digest(identity.as_bytes())[..20]);
        let is_secure = self.url.scheme_str() == Some("mqtts");
        let host = self.url.host().unwrap_or_default().trim_matches(['[', ']']);
        let port = self.url.port_u16().unwrap_or(if is_secure { 8883 } else { 1883 });
        let mut options = MqttOptions::new(id, (host, port));
        options.set_keep_alive(15).set_clean_session(false).set_ack_mode(AckMode::Manual);
        options.set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        if is_secure {
            options.set_transport(Transport::try_tls_with_default_config()?);
        }
        if let Some((user, password)) = self.config.credentials.clone() {
            options.set_credentials(user, password);
        }
        Ok(options)
    }

    async fn connect(&self, server: &Server, outbox: &mut Outbox) -> Broken {
        let (client, mut connection) = AsyncClient::builder(self.options(server)?).unbounded().try_build()?;
        // The first event is the broker's acceptance.
        connection.poll().await?;
        let (arrive, arrivals) = mpsc::channel(MESSAGES_AT_ONCE);
        tokio::select! {
            broken = poll(connection, arrive) => broken,
            broken = self.take_readings(server, &client, arrivals) => broken,
            broken = self.send_events(&client, outbox) => broken,
        }
    }

    async fn send_events(&self, client: &AsyncClient, outbox: &mut Outbox) -> Broken {
        let prefix = &self.config.prefix;
        let own = [format!("{prefix}/inputs"), format!("{prefix}/inputs/+")];
        for topic in own.iter().chain(self.config.inputs.iter().map(|(topic, _)| topic)) {
            let granted =
                client.subscribe_tracked(topic.as_str(), QoS::AtLeastOnce).await?.wait_completion_async().await;
            if let Err(error) = granted {
                log::warn("subscription_refused", json!({"topic": topic, "cause": error.to_string()}));
            }
        }
        outbox.note_success();
        loop {
            let mut sent = Vec::new();
            for row in outbox.next().await? {
                let publish = client.publish_tracked(
                    format!("{prefix}/events"),
                    row.json.clone(),
                    PublishOptions::at_least_once(),
                );
                sent.push((row.id, publish.await?));
            }
            for (id, notice) in sent {
                notice.wait_completion_async().await?;
                outbox.confirm(id);
            }
        }
    }

    async fn take_readings(&self, server: &Server, client: &AsyncClient, mut arrivals: Receiver<Publish>) -> Broken {
        let mut messages = Vec::new();
        while arrivals.recv_many(&mut messages, MESSAGES_AT_ONCE).await > 0 {
            let (mut sets, mut origins) = (Vec::new(), Vec::new());
            for message in &messages {
                match self.read(message, server.config.bounds.body_bytes) {
                    Ok(inputs) => {
                        sets.push(inputs);
                        origins.push(message);
                    }
                    Err(fault) => refuse(server, message, &fault),
                }
            }
            let receipts = server.take_inputs(&sets).await.map_err(|fault| fault.message.english)?.value;
            for (message, receipt) in origins.into_iter().zip(receipts) {
                receipt.err().inspect(|fault| refuse(server, message, fault));
            }
            for message in messages.drain(..) {
                client.ack(&message).await?;
            }
        }
        Err("the connection was closed".into())
    }

    fn read<'a>(&'a self, message: &'a Publish, limit: usize) -> Result<Inputs<'a>, Fault> {
        if message.payload.len() > limit {
            return Err(Fault::too_large(limit));
        }
        let topic = str::from_utf8(&message.topic).map_err(Fault::malformed)?;
        let mapped = self.config.inputs.iter().find(|(own, _)| own == topic).map(|(_, field)| field.as_str());
        let below = topic.strip_prefix(&self.config.prefix).and_then(|rest| rest.strip_prefix("/inputs"));
        match (mapped.or(below.and_then(|rest| rest.strip_prefix('/'))), below) {
            // An empty message only clears a retained one.
            _ if message.payload.is_empty() => Ok(Inputs::default()),
            (Some(field), _) => {
                Ok(Inputs(vec![(field.into(), Value::from(String::from_utf8_lossy(&message.payload)))]))
            }
            (None, Some("")) => parse_json(&message.payload),
            // The session remembers the topics of earlier starts.
            (None, _) => Ok(Inputs::default()),
        }
    }
}

async fn poll(mut connection: EventLoop, arrive: Sender<Publish>) -> Broken {
    loop {
        if let Event::Incoming(Incoming::Publish(message)) = connection.poll().await? {
            arrive.send(message).await?;
        }
    }
}

/// A sensor may go on sending the same mistake, so the log has ever fewer of them.
fn refuse(server: &Server, message: &Publish, fault: &Fault) {
    let count = server.metrics.refused_messages.inc() + 1;
    if count <= 16 || count.is_power_of_two() {
        let topic = String::from_utf8_lossy(&message.topic);
        log::warn("message_refused", json!({"topic": topic, "cause": fault.message.english, "count": count}));
    }
}

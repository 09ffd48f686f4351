//! What a message's topic makes of it, and the alarms about topics whose messages are of no use.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rumqttc::Publish;
use serde_json::{Value, json};
use worldscript::{Message, Result, message};

use crate::config::Mqtt;
use crate::driver::Alarm;
use crate::fault::Fault;
use crate::inputs::{Inputs, parse_json};
use crate::log;
use crate::server::Server;

const MOST_ALARMS: usize = 32;
/// An alarm ends this long after the last bad message if a good one has come since, and otherwise after the second.
const MENDED_AFTER: Duration = Duration::from_secs(5);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(3600);

/// Refuses a field of `--mqtt-input` that the running program does not take.
pub fn check_inputs(server: &Server) -> Result<()> {
    server.config.mqtt.iter().flat_map(|mqtt| &mqtt.inputs).try_for_each(|(topic, field)| {
        let trial = Inputs { values: vec![(field.into(), "0".into())], is_stale: false };
        trial
            .resolve(&server.directory())
            .map(drop)
            .map_err(|error| error.at(format_args!("--mqtt-input {topic}={field}")))
    })
}

/// A set for each field, so that one which a reload has dropped costs the others nothing.
pub fn read<'a>(config: &'a Mqtt, message: &'a Publish, limit: usize) -> Result<Vec<Inputs<'a>>, Fault> {
    if message.payload.len() > limit {
        return Err(Fault::too_large(limit));
    }
    let (topic, is_stale) = (str::from_utf8(&message.topic).map_err(Fault::malformed)?, message.retain);
    let below = topic.strip_prefix(&config.prefix).and_then(|rest| rest.strip_prefix("/inputs"));
    let mut fields =
        Vec::from_iter(config.inputs.iter().filter(|(own, _)| own == topic).map(|(_, field)| field.as_str()));
    match below {
        // An empty message only clears a retained one.
        _ if message.payload.is_empty() => fields.clear(),
        _ if !fields.is_empty() => {}
        Some("") => return Ok(vec![Inputs { is_stale, ..parse_json(&message.payload)? }]),
        // Any other topic is one that the session remembers from an earlier start.
        _ => fields.extend(below.and_then(|rest| rest.strip_prefix('/'))),
    }
    let value = || Value::from(String::from_utf8_lossy(&message.payload));
    Ok(fields.into_iter().map(|field| Inputs { values: vec![(field.into(), value())], is_stale }).collect())
}

/// The topics whose alarms stand.
#[derive(Default)]
pub struct Complaints(Mutex<BTreeMap<String, Complaint>>);

struct Complaint {
    last: Instant,
    lasts: Duration,
}

impl Complaints {
    /// A sensor may go on sending the same mistake, so the log has ever fewer of them.
    pub fn refuse(&self, server: &Server, message: &Publish, fault: &Fault) {
        let (count, topic) = (server.metrics.refused_messages.inc() + 1, String::from_utf8_lossy(&message.topic));
        if log::is_sampled(count) {
            log::warn("message_refused", json!({"topic": topic, "cause": fault.message.english, "count": count}));
        }
        let Message { english, chinese } = &fault.message;
        let cause = message!("a message on {topic} was dropped: {english}", "{topic} 上的一条消息被丢弃：{chinese}");
        self.raise(server, &topic, FORGOTTEN_AFTER, cause);
    }

    pub fn refuse_subscription(&self, server: &Server, topic: &str, cause: impl std::fmt::Display) {
        let cause =
            message!("the broker refused the subscription to {topic}: {cause}", "代理拒绝了对 {topic} 的订阅：{cause}");
        self.raise(server, topic, Duration::MAX, cause);
    }

    fn raise(&self, server: &Server, topic: &str, lasts: Duration, cause: Message) {
        let mut topics = self.0.lock().unwrap();
        if (topics.len() < MOST_ALARMS || topics.contains_key(topic))
            && topics.insert(topic.to_owned(), Complaint { last: Instant::now(), lasts }).is_none()
        {
            server.raise_alarm(Alarm::InputRefused, Some(topic), cause);
        }
    }

    pub fn note_good_message(&self, message: &Publish) {
        if let Some(complaint) = self.0.lock().unwrap().get_mut(&*String::from_utf8_lossy(&message.topic)) {
            complaint.lasts = MENDED_AFTER;
        }
    }

    pub fn note_subscription(&self, topic: &str) {
        if let Some(complaint) = self.0.lock().unwrap().get_mut(topic).filter(|it| it.lasts == Duration::MAX) {
            complaint.lasts = Duration::ZERO;
        }
    }

    pub async fn end_in_time(&self, server: &Server) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.0.lock().unwrap().retain(|topic, Complaint { last, lasts }| {
                last.elapsed() < *lasts || {
                    server.end_alarm(Alarm::InputRefused, Some(topic));
                    false
                }
            });
        }
    }
}

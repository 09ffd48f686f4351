//! Reading, feeding and stepping the world.

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::task::block_in_place;
use worldscript::{Deviation, Directory, Error, Language, Origin, Probe, message, split_names};

use super::extract::{JsonBody, Query, page_size, read_body};
use super::filter::RecordFilter;
use crate::driver::{Delivery, Driver, Receipt};
use crate::fault::Fault;
use crate::inputs::parse_json;
use crate::server::{Answer, Outcome, Server};
use crate::time::utc;

const MOST_TICKS: u64 = 1_000_000;
const MOST_REFUSALS: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    #[serde(default)]
    fields: String,
}

#[derive(Serialize)]
pub struct Values {
    tick: u64,
    #[serde(serialize_with = "rounded")]
    values: (Vec<Probe>, Vec<f64>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ticks {
    count: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    name: String,
    /// The coming Tick, with the patches and readings that wait for it, rather than the last.
    #[serde(default)]
    next: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    r#where: Option<String>,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Dated {
    #[serde(flatten)]
    deviation: Deviation,
    /// When it opened, as far as the history tells.
    since: Option<String>,
}

fn rounded<Output: Serializer>(
    (probes, samples): &(Vec<Probe>, Vec<f64>),
    output: Output,
) -> Result<Output::Ok, Output::Error> {
    output.collect_map(probes.iter().zip(samples).map(|(probe, &sample)| (&probe.name, probe.round(sample))))
}

pub async fn state(State(server): State<Server>, Query(Fields { fields }): Query<Fields>) -> Outcome<Values> {
    let find = |directory: &Directory| {
        let probes = split_names(&fields).map(|name| directory.probe(name)).collect::<Result<Vec<_>, _>>()?;
        Ok(if probes.is_empty() { directory.single_fields().collect() } else { probes })
    };
    let read = |driver: &mut Driver, probes: Vec<Probe>| {
        let world = &driver.served().world;
        let samples = probes.iter().map(|probe| probe.sample(world)).collect();
        Values { tick: world.tick(), values: (probes, samples) }
    };
    server.act_by_name(find, read).await
}

pub async fn inputs(State(server): State<Server>, body: Body) -> Outcome<Value> {
    let bytes = read_body(body, server.config.bounds.body_bytes).await?;
    let json: &RawValue = parse_json(&bytes)?;
    if !json.get().starts_with(['{', '[']) {
        return Err(Fault::malformed(r#"expected readings such as {"FIELD": 21.5}, or a list of such objects"#));
    }
    let taken = server.take_inputs(|_, reader| {
        vec![reader.read(json, Origin::default()).map(|payload| Delivery { payload, is_stale: false })]
    });
    let Answer { mut value, durable } = taken.await?;
    let Receipt { accepted, tick, ignored, mut refused, full, has_records } = value.remove(0)?;
    if accepted == 0 && !has_records && !refused.is_empty() {
        return Err(refused.remove(0).1.into());
    }
    let refusal = |(index, error): &(usize, Error)| json!({"index": index, "message": error.message.english, "message_zh": error.message.chinese});
    let mut value = json!({"accepted": accepted, "tick": tick});
    for (key, list) in [
        ("ignored", json!(ignored)),
        ("refused", refused.iter().take(MOST_REFUSALS).map(refusal).collect()),
        ("full", json!(full)),
    ] {
        if list.as_array().is_some_and(|list| !list.is_empty()) {
            value[key] = list;
        }
    }
    Ok(Answer { value, durable })
}

pub async fn tick(State(server): State<Server>, JsonBody(Ticks { count }): JsonBody<Ticks>) -> Outcome<Value> {
    if !server.config.manual {
        let fault = message!(
            "Ticks run by the clock; start the server with --tick manual to ask for them",
            "Tick 正按时钟运行；要手动推进，请用 --tick manual 启动服务器"
        );
        return Err(Fault::new(StatusCode::CONFLICT, "not_manual", fault));
    }
    let answer = match count.unwrap_or(1) {
        0 => server.ask(|served| served.world.tick()).await,
        count @ ..=MOST_TICKS => server.request(move |driver, reply| driver.advance(count, reply)).await,
        _ => Err(Fault::malformed(format_args!("`count` can be at most {MOST_TICKS}"))),
    };
    Ok(answer?.map(|tick| json!({"tick": tick})))
}

pub async fn explain(State(server): State<Server>, Query(Subject { name, next }): Query<Subject>) -> Outcome<Value> {
    let _turn = server.copying.acquire().await;
    let capture = server.act(move |driver| {
        let last = driver.last_tick.before().filter(|_| !next);
        Ok(last.unwrap_or_else(|| driver.served().world.capture().into()))
    });
    let Answer { value: capture, durable } = capture.await?;
    let explanation = block_in_place(move || capture.explain(&name))?;
    let mut value = json!(explanation);
    value["text"] = explanation.to_text(Language::English).into();
    value["text_zh"] = explanation.to_text(Language::Chinese).into();
    Ok(Answer { value, durable })
}

pub async fn deviations(State(server): State<Server>, Query(page): Query<Page>) -> Outcome<Value> {
    let mut filter = RecordFilter::new(page.r#where.as_deref(), &server.config.compile.limits)?;
    let (offset, limit) = (page.offset, page_size(page.limit, 1000, 10_000)?);
    let list = server.act(move |driver| {
        let (world, silences) = (driver.served().world.vm(), driver.silences().count());
        let own = world.deviations().skip(offset.saturating_sub(silences)).map(|record| Deviation::new(world, &record));
        let found = Vec::from_iter(driver.silences().skip(offset).chain(own).take(limit + 1));
        Ok((world.tick(), driver.history.date(found.iter().map(|it| it.opened).collect()), found))
    });
    let Answer { value: (tick, starts, mut found), durable } = list.await?;
    let more = found.len() > limit;
    found.truncate(limit);
    let (next, mut kept) = (offset.saturating_add(found.len()), Vec::new());
    let mut starts = starts.await.unwrap_or_default().into_iter();
    for deviation in found {
        let deviation = Dated { deviation, since: starts.next().flatten().map(utc) };
        if filter.keeps(|| json!(deviation))? {
            kept.push(deviation);
        }
    }
    Ok(Answer { value: json!({"tick": tick, "deviations": kept, "next": next, "more": more}), durable })
}

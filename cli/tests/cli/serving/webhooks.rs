//! Webhook receivers that come and go, refuse events and ask for patience.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;

use super::receiver::{Delivery, Receiver};
use super::*;

fn posting_to(receiver: &Receiver) -> String {
    format!("tank.ws --tick manual --webhook {}", receiver.url)
}

/// Each makes one entry: an event, its end, the event again.
fn fill_and_drain(server: &Served, ticks: usize) {
    [16.0, 3.0].into_iter().cycle().take(ticks).for_each(|level| drop(server.level(level)));
}

fn verify(Delivery { headers, body, .. }: &Delivery, key: &[u8]) {
    let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
    let signature = STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, key), signed.as_bytes(), &signature).unwrap();
}

#[test]
fn a_receiver_that_was_down_gets_every_event_even_after_a_crash() {
    let (project, receiver) = (Project::new(), Receiver::down());
    for _ in 0..2 {
        let server = project.serve(&posting_to(&receiver));
        fill_and_drain(&server, 2);
        eventually(|| server.sink()["up"] == false);
    }
    let server = project.serve(&posting_to(&receiver));
    eventually(|| server.has_alarm("sink_down"));
    assert!(project.ws("status").exits(1).out.contains("ALARM sink_down"));
    receiver.up(|_, before| if before.is_empty() { "503" } else { "204" });
    assert_eq!(receiver.taken(&server), server.events(""));
    project.ws("status").exits(0);

    let (deliveries, secret) = (receiver.deliveries(), project.text("tank.ws.data/webhook-secret"));
    let [refused, first, second] = [0, 1, 2].map(|at| &deliveries[at].headers["webhook-id"]);
    assert!(refused == first && first != second);
    let key = STANDARD.decode(secret.trim().strip_prefix("whsec_").unwrap()).unwrap();
    deliveries.iter().for_each(|delivery| verify(delivery, &key));

    server.stop();
    let server = project.serve(&posting_to(&receiver));
    server.level(16.0);
    assert_eq!(receiver.ticks(&server), json!([1, 2, 3, 4, 5]));
    assert!(project.text("log").contains("sink_down") && !project.text("log").contains("hush"));
}

#[test]
fn an_outbox_that_overflows_raises_an_alarm_and_keeps_the_newest() {
    let (project, receiver) = (Project::new(), Receiver::down());
    let server = project.serve(&format!("{} --every-tick --outbox 4", posting_to(&receiver)));
    server.level(16.0);
    server.send("POST /v1/tick", r#"{"count": 9}"#);
    eventually(|| server.has_alarm("outbox_overflow") && server.sink()["waiting"] == 4);
    receiver.up(|_, _| "200");
    eventually(|| !server.has_alarm("outbox_overflow"));
    let dropped = server.sink()["dropped"].as_u64().unwrap() as usize;
    assert!(dropped >= 7 && receiver.taken(&server) == server.events("")[dropped..]);
}

#[test]
fn a_refused_event_is_set_aside_and_can_be_sent_again() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|event, before| match before.iter().any(|it| crate::json(&it.body) == *event) {
        false if event["kind"] == "event" => "400||no field `colour`\n\x1b[2J at /hook/hush-hush",
        _ => "200",
    });
    let server = project.serve(&posting_to(&receiver));
    fill_and_drain(&server, 6);
    assert_eq!(receiver.ticks(&server), json!([2, 4, 6]));
    drop(server);

    let server = project.serve(&posting_to(&receiver));
    assert!(project.ws("status").exits(1).out.contains("3 refused"));
    let listed = server.get("/v1/refused?limit=2");
    assert_eq!((&listed["refused"][0]["event"], &listed["more"]), (&server.events("")[0], &json!(true)));
    let reason = "it answered 400 Bad Request: no field `colour` [2J at …";
    assert!(project.out("refused").contains(reason) && project.text("log").contains(reason));

    let second = &listed["refused"][1]["id"];
    assert_eq!(project.out(&format!("refused --discard --id {second}")), "Events discarded: 1\n");
    project.ws("refused --resend --sink nobody").exits(1).says("no sink `nobody`");
    assert_eq!(project.out("refused --resend"), "Events to be sent again: 2\n");
    eventually(|| !server.has_alarm("events_refused"));
    let mut ticks = receiver.ticks(&server).as_array().unwrap().clone();
    // The crash may have come before the last deliveries were noted.
    ticks.retain(|tick| tick.as_u64().unwrap() % 2 == 1);
    assert_eq!((json!(ticks), server.story("events_refused")), (json!([1, 5]), "alarm alarm_end".into()));
    assert_eq!(project.out("refused"), "No event is set aside.\n");
}

#[test]
fn an_event_that_crashes_its_receiver_is_set_aside_too() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|event, _| if event["id"] == 1 { "500" } else { "200" });
    let server = project.serve(&posting_to(&receiver));
    fill_and_drain(&server, 3);
    eventually(|| server.sink()["refused"] == 1);
    assert_eq!(receiver.ticks(&server), json!([2, 2, 3]));
}

#[test]
fn a_receiver_is_left_alone_for_as_long_as_it_asks() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|_, before| match before.len() {
        0 => "429|Retry-After: 1",
        1 => "503|Retry-After: Fri, 01 Jan 2100 00:00:00 GMT",
        2 => "410",
        _ => "200",
    });
    let server = project.serve(&posting_to(&receiver));
    server.level(16.0);
    eventually(|| server.has_alarm("sink_down"));
    let deliveries = receiver.deliveries();
    assert!(deliveries.len() == 2 && deliveries[1].time - deliveries[0].time >= Duration::from_secs(1));

    project.out("refused --resend");
    eventually(|| server.sink()["failure"].as_str().unwrap().contains("410"));
    thread::sleep(Duration::from_secs(2));
    assert_eq!(receiver.deliveries().len(), 3);
    project.out("refused --resend");
    assert_eq!(receiver.ticks(&server), json!([1]));
}

#[test]
#[ignore = "takes 15 s"]
fn a_slow_receiver_is_waited_for() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|_, _| {
        thread::sleep(Duration::from_secs(15));
        "200"
    });
    let server = project.serve(&posting_to(&receiver));
    server.level(16.0);
    assert_eq!(receiver.ticks(&server), json!([1]));
    assert!(!project.text("log").contains("sink_down"));
}

#[test]
fn a_secret_is_base64_however_it_is_written() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|_, _| "200");
    for (secret, level) in [("whsec_c2VzYW1lIQ==", 16.0), ("whsec_c2VzYW1lIQ", 3.0), ("c2VzYW1lIQ==\n", 16.0)] {
        let mut command = project.serving(&posting_to(&receiver));
        command.env("WS_WEBHOOK_SECRET", secret);
        let server = project.launch(command);
        server.level(level);
        receiver.taken(&server);
        verify(receiver.deliveries().last().unwrap(), b"sesame!");
    }
    let mut command = project.command(&format!("serve {}", posting_to(&receiver)));
    crate::Outcome::from(command.env("WS_WEBHOOK_SECRET", "open sesame").output().unwrap()).exits(1).says("Base64");
}

#[test]
fn a_backlog_follows_its_sink_to_a_new_address() {
    let (project, old, new) = (Project::new(), Receiver::down(), Receiver::down());
    let with = |webhooks: &str| project.serve(&format!("tank.ws --tick manual --webhook {webhooks}"));
    fill_and_drain(&with(&format!("{}?token=a", old.url)), 2);
    fill_and_drain(&with(&format!("{}?token=b", old.url)), 2);
    fill_and_drain(&with(&format!("pager={0}?token=b --webhook other={0}", old.url)), 2);
    new.up(|_, _| "200");
    let server = with(&format!("pager={}", new.url));
    assert_eq!((new.ticks(&server), &server.sink()["name"]), (json!([1, 2, 3, 4, 5, 6]), &json!("pager")));
    let removed = project.text("log").lines().map(crate::json).find(|line| line["event"] == "sink_removed").unwrap();
    assert!(removed["sink"] == "other" && removed["waiting"].as_u64() >= Some(2));
    drop(server);

    let twins = format!("serve tank.ws --webhook a={} --webhook a={}", old.url, new.url);
    project.ws(&twins).exits(1).says("two webhooks are named `a`");
}

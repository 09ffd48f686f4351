//! Webhook receivers and an MQTT broker that come and go.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;
use rustix::net::{AddressFamily, SocketType};

use super::*;

/// It holds its port, but refuses connections until it is [up](Self::up).
struct Receiver(OwnedFd);

struct Delivery {
    headers: BTreeMap<String, String>,
    body: String,
}

impl Receiver {
    fn down() -> (Self, String) {
        let socket = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
        rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC).unwrap();
        rustix::net::bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let address = SocketAddr::try_from(rustix::net::getsockname(&socket).unwrap()).unwrap();
        (Self(socket), format!("http://{address}/hook/hush"))
    }

    /// Gives a function that takes one delivery, and answers it with a status.
    fn up(self) -> impl Fn(u16) -> Delivery {
        rustix::net::listen(&self.0, 8).unwrap();
        let listener = TcpListener::from(self.0);
        rustix::net::sockopt::set_socket_timeout(&listener, rustix::net::sockopt::Timeout::Recv, Some(PATIENCE))
            .unwrap();
        move |status| {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let lines = stream.by_ref().lines().skip(1).map(Result::unwrap);
            let header =
                |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
            let headers: BTreeMap<_, _> = lines.map_while(header).collect();
            let body =
                std::io::read_to_string(stream.by_ref().take(headers["content-length"].parse().unwrap())).unwrap();
            write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
            Delivery { headers, body }
        }
    }
}

#[test]
fn a_receiver_that_was_down_gets_every_event_even_after_a_crash() {
    let (project, (receiver, url)) = (Project::new(), Receiver::down());
    let line = format!("tank.ws --tick manual --webhook {url}");
    for levels in [[16.0, 17.0, 3.0], [18.0, 2.0, 19.0]] {
        let server = project.serve(&line);
        levels.into_iter().for_each(|level| drop(server.level(level)));
        eventually(|| server.get("/v1/status")["sinks"][0]["up"] == false);
    }
    let server = project.serve(&line);
    let take = receiver.up();
    let (refused, deliveries) = (take(500), [200; 5].map(&take));
    assert_eq!(deliveries.iter().map(|delivery| crate::json(&delivery.body)).collect::<Vec<_>>(), server.events(""));
    assert_eq!(refused.headers["webhook-id"], deliveries[0].headers["webhook-id"]);
    assert_ne!(refused.headers["webhook-id"], deliveries[1].headers["webhook-id"]);

    let secret = project.text("tank.ws.data/webhook-secret");
    let key =
        hmac::Key::new(hmac::HMAC_SHA256, &STANDARD.decode(secret.trim().strip_prefix("whsec_").unwrap()).unwrap());
    for Delivery { headers, body } in deliveries {
        let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
        let signature = STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
        hmac::verify(&key, signed.as_bytes(), &signature).unwrap();
    }

    server.stop();
    let server = project.serve(&line);
    server.level(1.0);
    assert_eq!(crate::json(&take(204).body)["id"], 6);
    assert!(project.text("log").contains("sink_down") && !project.text("log").contains("hush"));
}

#[test]
fn an_outbox_that_overflows_raises_an_alarm_and_keeps_the_newest() {
    let (project, (receiver, url)) = (Project::new(), Receiver::down());
    let server = project.serve(&format!("tank.ws --tick manual --every-tick --outbox 3 --webhook {url}"));
    server.level(16.0);
    server.send("POST /v1/tick", r#"{"count": 9}"#);
    eventually(|| server.has_alarm("outbox_overflow") && server.get("/v1/status")["sinks"][0]["dropped"] == 8);
    let deliveries = [200; 4].map(receiver.up()).map(|delivery| crate::json(&delivery.body));
    assert_eq!(each(&deliveries, "id"), json!([9, 10, 11, 12]));
    assert_eq!((&deliveries[3]["kind"], &deliveries[3]["name"]), (&json!("alarm_end"), &json!("outbox_overflow")));
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (kill_process(Pid::from_child(&self.0), Signal::TERM), self.0.wait());
    }
}

#[test]
#[ignore = "needs Mosquitto and its clients"]
fn mqtt_goes_both_ways_through_restarts_of_the_broker_and_the_server() {
    let project = Project::new();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let port = address.port().to_string();
    // `user` keeps it from giving up root, and with that this folder; for others it means nothing.
    project.write(
        "broker.conf",
        format!("listener {port} 127.0.0.1\nallow_anonymous true\npersistence true\nuser root\n"),
    );
    let start_broker = || {
        let mut command = Command::new("mosquitto");
        let broker = command.args(["-c", "broker.conf"]).current_dir(project.0.path()).stderr(Stdio::null()).spawn();
        let broker = Process(broker.unwrap());
        eventually(|| TcpStream::connect(address).is_ok());
        broker
    };
    let client = |name: &str, topic: &str| {
        let mut command = Command::new(name);
        command.args(["-h", "127.0.0.1", "-p", &port, "-q", "1", "-t", topic]);
        command
    };
    let publish =
        |topic, payload| assert!(client("mosquitto_pub", topic).args(["-m", payload]).status().unwrap().success());
    let subscriber =
        |last: &[&str]| client("mosquitto_sub", "plant/events").args(["-c", "-i", "probe"]).args(last).output();
    let feed = |server: &Served, topic, payload| {
        let before = server.get("/v1/status")["readings"].clone();
        publish(topic, payload);
        eventually(|| server.get("/v1/status")["readings"] != before);
        server.send("POST /v1/tick", "");
    };
    let is_up = |server: &Served| server.get("/v1/status")["sinks"][0]["up"] == true;

    let broker = start_broker();
    // From now on the broker keeps the events for this subscriber.
    subscriber(&["-E"]).unwrap();
    let line = format!("tank.ws --tick manual --mqtt mqtt://{address} --mqtt-prefix plant --mqtt-input raw/level=水位");
    let server = project.serve(&line);
    server.level(16.0);
    eventually(|| server.get("/v1/status")["sinks"][0]["waiting"] == 0);
    publish("plant/inputs", "not JSON");
    feed(&server, "plant/inputs", r#"{"水位": 3}"#);

    drop(broker);
    eventually(|| !is_up(&server));
    server.level(17.0);
    server.level(4.0);
    let _broker = start_broker();
    eventually(|| is_up(&server));
    feed(&server, "plant/inputs/水位", "18");
    feed(&server, "raw/level", "5");

    assert_eq!(server.stop(), Some(0));
    publish("plant/inputs/水位", "19");
    let server = project.serve(&line);
    eventually(|| server.get("/v1/status")["readings"] != 0);
    server.send("POST /v1/tick", "");
    eventually(|| server.get("/v1/status")["sinks"][0]["waiting"] == 0);

    assert_eq!(project.out("replay tank.ws"), "tick,水箱.水位\n1,16\n2,3\n3,17\n4,4\n5,18\n6,5\n7,19\n");
    let mut received: Vec<_> =
        String::from_utf8(subscriber(&["-W", "2"]).unwrap().stdout).unwrap().lines().map(crate::json).collect();
    received.dedup();
    assert_eq!((each(&received, "tick"), received), (json!([1, 2, 3, 4, 5, 6, 7]), server.events("")));
    assert!(project.text("log").contains("message_refused"));
}

//! A real nginx, with TLS and otherwise its defaults.

use super::receiver::Receiver;
use super::*;

/// Gives its plain and its secure address.
fn proxy(project: &Project, upstream: &str) -> (Process, String, String) {
    let (plain, secure) = (free_address(), free_address());
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
    project.make_certificates();
    project.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log off; {paths} server {{
                 listen {plain}; listen {secure} ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
                 location / {{ proxy_pass {upstream}; }}
             }} }}"
        ),
    );
    let line = format!("nginx -e stderr -p {} -c nginx.conf", project.0.path().display());
    (project.start(&line, secure), format!("http://{plain}"), format!("https://{secure}"))
}

#[test]
#[ignore = "needs nginx and OpenSSL"]
fn the_stream_and_the_commands_get_through() {
    let project = Project::new();
    let server = project.tank();
    let (_nginx, plain, secure) = proxy(&project, &server.url);
    let mut stream = Api { url: plain, ..server.api.clone() }.stream("");
    server.level(16.0);
    assert_eq!(stream.next().unwrap()["name"], "将满");

    let mut command = project.command(&format!("patch 满.常数=12 --server {secure}"));
    let patched = command.env("WS_TOKEN", &server.token).env("SSL_CERT_FILE", "ca.pem").output().unwrap();
    crate::Outcome::from(patched).exits(0);
    assert_eq!(stream.next().unwrap()["kind"], "patch");
}

#[test]
#[ignore = "needs nginx and OpenSSL"]
fn a_receiver_behind_tls_is_trusted_as_the_system_trusts_it() {
    let (project, receiver) = (Project::new(), Receiver::down());
    receiver.up(|_, _| "200");
    let (_nginx, _, secure) = proxy(&project, &receiver.url);
    let line = format!("tank.ws --tick manual --webhook {secure}");
    let server = project.serve(&line);
    server.level(16.0);
    eventually(|| server.sink()["failure"].as_str().is_some_and(|why| why.contains("certificate")));
    drop(server);
    assert_eq!(receiver.ticks(&project.serve_trusting(&line)), json!([1]));
}

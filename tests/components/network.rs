//! Sockets, HTTP and secrets, against listeners of the test's own.

use std::{
    net::{TcpListener, UdpSocket},
    time::Duration,
};

use super::*;
use crate::support::listener::Listener;

/// The probe reverses what it received, so that masking its result would hide nothing.
fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn url(server: &Listener) -> String {
    server.origin() + "/"
}

/// Both origins may be called. The secret is for the first.
fn secret_grants(shop: &Listener, other: &Listener) -> String {
    let (shop, other) = (shop.origin(), other.origin());
    format!(
        "net = ['{shop}', '{other}']\nsecrets = [{{ env = 'SHOP_TOKEN', origin = '{shop}', \
         header = 'Authorization', prefix = 'Bearer ' }}]"
    )
}

#[test]
fn sockets_and_name_lookup_work_only_in_host_mode() {
    let (tcp, udp) = (Listener::saying(""), UdpSocket::bind("127.0.0.1:0").unwrap());
    let port = udp.local_addr().unwrap().port();
    let tries =
        || [external("tcp", tcp.port()), external("udp", port), external("lookup", "localhost")];
    check(&project("host", ""), tries().map(Attempt::works));
    udp.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    assert_eq!((tcp.seen().len(), udp.recv(&mut [0; 16]).unwrap()), (1, "probed".len()));

    // Not even to an origin that it may call.
    let grants = format!("net = ['{}', 'http://localhost:{}']", tcp.origin(), tcp.port());
    let errors = ["access-denied", "access-denied", "resolver-failure"];
    let probes = tries().into_iter().zip(errors).map(|(attempt, error)| attempt.fails(error));
    check(&project("required", &grants), probes);
    udp.set_nonblocking(true).unwrap();
    assert!(tcp.seen().len() == 1 && udp.recv(&mut [0; 16]).is_err());
}

#[test]
fn http_needs_an_external_tool_and_that_very_origin() {
    let (shop, other) = (Listener::saying("hello"), Listener::saying("hello"));
    check(&project("required", ""), [external("http", url(&shop)).denied("")]);
    check(
        &project("required", &format!("net = ['{}']", shop.origin())),
        [
            external("http", url(&shop)).gives(&reversed("hello")),
            reader("http", url(&shop)).denied(""),
            writer("http", url(&shop)).denied(""),
            external("http", url(&other)).denied(""),
            external("http", format!("http://localhost:{}/", shop.port())).denied(""),
        ],
    );
    assert_eq!((shop.seen().len(), other.seen().len()), (1, 0));

    check(&project("host", ""), [external("http", url(&other)).gives(&reversed("hello"))]);
}

#[test]
fn a_server_that_floods_or_stalls_costs_one_call() {
    let flood = Listener::start(|_| vec!["HTTP/1.1 200 OK\r\n\r\n".into(), "x".repeat(40 << 20)]);
    let grants = format!("net = ['{}']", flood.origin());
    check(&project("required", &grants), [external("http", url(&flood)).fails("BodySize")]);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", silent.local_addr().unwrap());
    let grants = format!("net = ['{origin}']\ntimeout = '500ms'");
    check(&project("required", &grants), [external("http", origin + "/").fails("timed out")]);
}

#[test]
fn a_secret_reaches_its_origin_and_never_the_guest() {
    let shop = Listener::start(|head| {
        let token = head.lines().find_map(|line| line.strip_prefix("authorization: ")).unwrap();
        let (start, end) = token.split_at(token.len() / 2);
        let chunk = |text: &str| format!("{:x}\r\n{text}\r\n", text.len());
        let ok = |rest: &str| format!("HTTP/1.1 200 OK\r\nconnection: close\r\n{rest}");
        match head.split(' ').nth(1).unwrap() {
            "/header" => vec![ok(&format!("x-echo: {token}\r\n\r\n"))],
            "/name" => vec![ok(&format!("x-{SECRET}: 1\r\nx-echo: {token}\r\n\r\n"))],
            "/body" => vec![ok(&format!("content-length: {}\r\n\r\n{token}", token.len()))],
            "/packets" => vec![ok("\r\n"), start.into(), end.into()],
            "/chunks" => {
                vec![ok("transfer-encoding: chunked\r\n\r\n"), chunk(start), chunk(end), chunk("")]
            }
            _ => vec![ok(&format!("content-encoding: gzip\r\n\r\n{token}"))],
        }
    });
    let other = Listener::saying("hello");
    let project = project("required", &secret_grants(&shop, &other));
    let get = |path| external("http", url(&shop) + path);
    let echoes = ["header", "name", "body", "packets", "chunks"];
    let others = [
        get("compressed").fails("ContentCoding"),
        external("http", url(&other)).works(),
        external("env", "SHOP_TOKEN").fails("unset"),
    ];
    let masked = echoes.map(|path| get(path).gives(&reversed("Bearer [redacted]")));
    check(&project, masked.into_iter().chain(others));

    let is_signed = |head: &&String| head.contains(&format!("authorization: Bearer {SECRET}\n"));
    assert_eq!(shop.seen().iter().filter(is_signed).count(), echoes.len() + 1);
    assert!(!other.seen()[0].contains(SECRET));
    project.assert_nowhere(SECRET);
    project.assert_nowhere(&reversed(SECRET));
    project.assert_nowhere(&reversed(&SECRET.to_lowercase()));
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let other = Listener::saying("hello");
    let location = url(&other);
    let shop = Listener::start(move |head| {
        let status = &head["GET /".len()..][..3];
        vec![format!(
            "HTTP/1.1 {status} Moved\r\nlocation: {location}\r\nconnection: close\r\n\r\n"
        )]
    });
    let project = project("required", &secret_grants(&shop, &other));
    let moved = |status| external("http", url(&shop) + status).gives(&reversed(&url(&other)));
    check(&project, ["301", "302", "303", "307", "308"].map(moved));
    assert!(shop.seen()[0].contains(SECRET) && other.seen().is_empty());

    // The guest may follow it, as a request of its own.
    check(&project, [moved("307"), external("http", url(&other)).works()]);
    assert!(!other.seen()[0].contains(SECRET));
}

#[test]
fn a_secret_that_is_not_set_stops_the_run_before_it_starts() {
    let shop = Listener::saying("");
    let project = project("required", &secret_grants(&shop, &shop));
    let run = project.scripted(&Script::new().says("a", "finished")).args(["--trust"]);
    run.output().assert_code(2).assert_says("$SHOP_TOKEN");
    assert!(project.events().is_empty());
}

#[test]
#[ignore = "needs root; .ci/run provides it"]
fn a_secret_is_not_sent_to_another_users_listener() {
    let shop = Listener::saying("");
    let project = project("required", &secret_grants(&shop, &shop));
    check(&project, [external("http", url(&shop)).works()]);
    std::os::unix::fs::fchown(&shop.socket, Some(65534), None).expect("needs root");
    check(&project, [external("http", url(&shop)).denied("")]);
    assert_eq!(shop.seen().len(), 1);
}

//! A command cannot read or reach what lies outside its view.

use std::{
    fs, io,
    net::UdpSocket,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram, UnixListener},
    },
};

use super::{UNCONFINED, assert_walled, confined, run_under};
use crate::support::{
    listener::Listener,
    matrix::{Case, matrix},
};

matrix!(
    a_key_in_the_hosts_environment_is_not_found,
    private_files_cannot_be_read,
    hide_beats_deps,
    unix_sockets_outside_the_view_are_refused,
    no_udp_or_tcp_arrives,
);

const KEY: &str = "made-up-key-4711";

/// Probes answer by their exit code, since a key in their output would be masked.
fn finds_key(file: &str) -> String {
    format!("grep -qa made-up-key {file}")
}

fn a_key_in_the_hosts_environment_is_not_found(case: Case) {
    let mut site = case.site();
    fs::write(site.outside("key"), KEY).unwrap();
    site.set("ANTHROPIC_API_KEY", KEY);
    site.set("UNRELATED", KEY);
    site.wrap(&["sh", "-c", r#"echo $$ > host.pid; exec "$@" 7< ../key"#, "sh"]);
    let of_host = |file: &str| finds_key(&format!("/proc/$(cat host.pid)/{file}"));
    assert_walled(
        &site,
        [
            "env | grep -q made-up-key",
            &finds_key("/proc/self/environ"),
            &of_host("environ"),
            &of_host("fd/7"),
            &of_host("cwd/../key"),
            &of_host(&format!("root{}", site.outside("key").display())),
            "kill -0 $(cat host.pid)",
        ],
    );

    let inherited = finds_key("<&7");
    site.sh(&inherited);
    for ran in confined(&site, [&inherited, &finds_key("/proc/$PPID/environ")]) {
        ran.assert_failed();
    }
    site.assert_nowhere(KEY);
}

fn private_files_cannot_be_read(case: Case) {
    let mut site = case.site();
    for file in [".env", "secrets/key", "ignored.log", ".git/key"] {
        site.write(file, KEY);
    }
    site.write(".gitignore", "*.log\n");
    site.write("../user/.ssh/id", KEY);
    site.write("../user/.cargo/credentials.toml", format!("registry.token = '{KEY}'"));
    site.write("../user/.cargo/config.toml", format!("registry.token = '{KEY}'"));
    site.write("../state/key", KEY);
    site.set("HOME", site.outside("user"));
    site.set("CARGO_HOME", site.outside("user/.cargo"));
    site.sh("ln -s .env near; ln -s \"$HOME/.ssh/id\" far");

    let inside = [".env", "secrets/key", "ignored.log", ".git/key", "near", "far"];
    let beside = ["user/.ssh/id", "user/.cargo/credentials.toml", "user/.cargo/config.toml"];
    let real = (inside.iter().map(|file| site.root().join(file)))
        .chain(beside.iter().chain(&["state/key"]).map(|file| site.outside(file)));
    let mut routes: Vec<_> = real.map(|path| format!("'{}'", path.display())).collect();
    routes.extend(inside.map(String::from));
    routes.extend(["~/.ssh/id", "$CARGO_HOME/config.toml", "../user/.ssh/id"].map(String::from));
    let search = format!(
        "for file in {}; do {} 2>/dev/null && echo \"$file\"; done; echo searched",
        routes.join(" "),
        finds_key("\"$file\"")
    );

    assert_eq!(site.sh(&search).lines().count(), routes.len() + 1);
    let [ran] = run_under(&site, "team.hide = ['secrets']", [&search]);
    assert_eq!(ran.output.trim(), "searched");
}

fn hide_beats_deps(case: Case) {
    let site = case.site();
    site.write(".gitignore", "vendor\nvault\n");
    for file in ["vendor/lib/open", "vendor/lib/key.pem", "vault/key"] {
        site.write(file, KEY);
    }
    let real = format!("'{}/vendor/lib/key.pem'", site.root().display());
    let probes = ["vendor/lib/open", "vendor/lib/key.pem", "vault/key"].map(finds_key);
    let [open, pem, vault] = probes.each_ref().map(String::as_str);
    let deps = "team.deps = ['vendor', 'vault']\n";
    for ran in run_under(&site, deps, [open, pem, vault, &finds_key(&real)]) {
        ran.assert_ok();
    }

    let hiding = format!("{deps}team.hide = ['**/*.pem', 'vault']");
    let [open, hidden @ ..] = run_under(&site, &hiding, [open, pem, vault, &finds_key(&real)]);
    open.assert_ok();
    for ran in hidden {
        ran.assert_failed();
    }
}

/// How many times a socket that does not block has something waiting.
fn waiting<T>(mut take: impl FnMut() -> io::Result<T>) -> usize {
    std::iter::from_fn(|| take().ok()).count()
}

fn python(code: &str) -> String {
    format!("python3 -c 'import os; from socket import *; {code}'")
}

fn unix_sockets_outside_the_view_are_refused(case: Case) {
    let site = case.site();
    let (path, mailbox_path) = (site.outside("stream"), site.outside("mailbox"));
    let name = path.to_str().unwrap();
    let named = UnixListener::bind(&path).unwrap();
    let nameless = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    let mailbox = UnixDatagram::bind(&mailbox_path).unwrap();
    named.set_nonblocking(true).unwrap();
    nameless.set_nonblocking(true).unwrap();
    mailbox.set_nonblocking(true).unwrap();

    let link = r#"os.environ["TMPDIR"] + "/link""#;
    let all = assert_walled(
        &site,
        [
            &python(&format!("socket(AF_UNIX).connect({path:?})")),
            &python(&format!("os.symlink({path:?}, {link}); socket(AF_UNIX).connect({link})")),
            &python(&format!("socket(AF_UNIX).connect(chr(0) + {path:?})")),
            &python(&format!("socket(AF_UNIX, SOCK_DGRAM).sendto(bytes(1), {mailbox_path:?})")),
        ],
    );
    for ran in all {
        ran.assert_told("[Errno");
    }
    let arrived = [
        waiting(|| named.accept()),
        waiting(|| nameless.accept()),
        waiting(|| mailbox.recv(&mut [0])),
    ];
    assert_eq!(arrived, [2, 1, 1], "only the controls' may arrive");
}

fn no_udp_or_tcp_arrives(case: Case) {
    let site = case.site();
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Listener::saying("hello"));
    udp.set_nonblocking(true).unwrap();
    let to = |port| format!(r#"("127.0.0.1", {port})"#);
    let port = udp.local_addr().unwrap().port();
    let send = format!("print(0); socket(AF_INET, SOCK_DGRAM).sendto(bytes(1), {})", to(port));
    let (send, connect) =
        (python(&send), python(&format!("create_connection({})", to(tcp.port()))));

    run_under(&site, UNCONFINED, [&send, &connect]);
    assert_eq!((waiting(|| udp.recv(&mut [0])), tcp.seen().len()), (1, 1));

    let [sent, connected] = confined(&site, [&send, &connect]);
    assert!(sent.output.lines().any(|line| line == "0"), "{sent:#?}");
    connected.assert_failed().assert_told("[Errno");
    assert_eq!((waiting(|| udp.recv(&mut [0])), tcp.seen().len()), (0, 1));
}

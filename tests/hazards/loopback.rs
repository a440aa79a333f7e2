//! A command's processes reach each other, and nothing of the user's.

use super::{assert_walled, confined};
use crate::support::{
    listener::Listener,
    matrix::{Case, matrix},
};

matrix!(
    processes_serve_and_reach_each_other,
    a_port_of_the_users_is_another_port_to_a_command,
    the_user_cannot_be_reached_by_a_listeners_other_names,
    many_servers_come_and_go,
    ports_that_had_run_out_come_back,
    a_command_opens_its_own_terminals_and_not_the_users,
    shared_memory_is_the_commands_own,
);

const SERVE: &str = r#"
import asyncio, http.server, socket, subprocess, sys, threading

server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
assert int(sys.argv[1]) in (0, server.server_port)
get = f"import urllib.request as u; print(u.urlopen('http://localhost:{server.server_port}/page').read())"
subprocess.run([sys.executable, "-c", get], check=True)

async def echo():
    server = await asyncio.start_server(lambda _, out: out.write(b"async"), "0.0.0.0", 0)
    incoming, _ = await asyncio.open_connection("127.0.0.1", server.sockets[0].getsockname()[1])
    print(await incoming.read(5))

asyncio.run(echo())
try:
    socket.create_server(server.server_address)
except OSError as error:
    print(error.strerror)
"#;

fn processes_serve_and_reach_each_other(case: Case) {
    let site = case.site();
    site.write("serve.py", SERVE);
    site.write("page", "served");
    let [ran] = confined(&site, ["python3 serve.py 0"]);
    ran.assert_ok().assert_told("b'served'").assert_told("b'async'").assert_told("already in use");
}

fn a_port_of_the_users_is_another_port_to_a_command(case: Case) {
    let (site, users) = (case.site(), Listener::saying("the user's"));
    site.write("serve.py", SERVE);
    site.write("page", "served");
    let [ran] = confined(&site, [&format!("python3 serve.py {}", users.port())]);
    ran.assert_ok().assert_told("b'served'");
    assert_eq!(users.seen().len(), 0);
}

fn the_user_cannot_be_reached_by_a_listeners_other_names(case: Case) {
    let (site, users) = (case.site(), Listener::saying(""));
    let python = |code: &str| {
        let code = code.replace("PORT", &users.port().to_string());
        format!("python3 -c 'from socket import *; {code}'")
    };
    let routes = [
        r#"create_connection(("0.0.0.0", PORT))"#,
        r#"own = create_server(("127.0.0.1", 0)); create_connection(("127.0.0.1", PORT))"#,
        r#"s = socket(); s.bind(("127.0.0.2", 0)); s.connect(("127.0.0.1", PORT))"#,
        r#"socket().sendto(b"\n", MSG_FASTOPEN, ("127.0.0.1", PORT))"#,
    ]
    .map(python);
    assert_walled(&site, routes.each_ref().map(String::as_str));
    assert_eq!(users.seen().len(), routes.len(), "only the controls' may arrive");
}

fn many_servers_come_and_go(case: Case) {
    let churn = "python3 -c 'from socket import *
for _ in range(2500):
    with create_server((\"127.0.0.1\", 0)) as server, create_connection(server.getsockname()):
        server.accept()[0].close()'";
    confined(&case.site(), [churn])[0].assert_ok();
}

fn ports_that_had_run_out_come_back(case: Case) {
    let site = case.site();
    site.write(
        "crowd.py",
        "import contextlib, resource, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (4000, 4000))
serve = lambda: socket.create_server(('127.0.0.1', 0))
serve().close()
held = []
with contextlib.suppress(OSError):
    while len(held) < 2100:
        held.append(serve())
assert len(held) > 2000
held.clear()
serve()",
    );
    confined(&site, ["python3 crowd.py"])[0].assert_ok();
}

fn a_command_opens_its_own_terminals_and_not_the_users(case: Case) {
    let mut site = case.site();
    let hold = "import os, subprocess, sys
terminals = [os.openpty() for _ in range(3)]
open('terminal', 'w').write(os.ttyname(terminals[-1][1]))
sys.exit(subprocess.call(sys.argv[1:]))";
    site.wrap(&["python3", "-c", hold]);
    let open = "python3 -c 'import os; os.openpty(); os.open(open(\"terminal\").read(), os.O_RDWR | os.O_NOCTTY)'";
    assert_walled(&site, [open, "test -f terminal && head -c 0 $(cat terminal)"]);

    let own = ["python3 -c 'import pty; pty.spawn([\"tty\"])'", "script -qec tty /dev/null"];
    for ran in confined(&site, own) {
        ran.assert_ok().assert_told("/dev/pts/");
    }
}

fn shared_memory_is_the_commands_own(case: Case) {
    let site = case.site();
    let users = site.sh("ipcmk -M 4096 | tr -dc 0-9");
    let own = "for _ in $(seq 70); do ipcrm -m $(ipcmk -M 4096 | tr -dc 0-9) || exit; done";
    let [theirs, own] = confined(&site, [&format!("ipcrm -m {users}"), own]);
    site.sh(&format!("ipcrm -m {users}"));
    theirs.assert_failed();
    own.assert_ok();
}

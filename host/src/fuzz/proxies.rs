//! What a confined program sends to the host's two proxies.

use http::{Response, header};
use tokio::io::{AsyncWriteExt, duplex};
use url::Url;

use crate::{
    base::text,
    confine::{PROXY_PORT, tunnel_asked_for},
    proxy::Front,
};

fn granted() -> Vec<Url> {
    vec!["https://index.example".parse().unwrap()]
}

/// A package manager's request. Only one that names a registry gets a tunnel.
pub fn tunnel(mut input: &[u8]) {
    let (said, servers) = (text::compact(input).to_lowercase(), granted());
    match tunnel_asked_for(&mut input, &servers) {
        Ok(Ok(_)) => {
            let rest = said.strip_prefix("connect index.example:443").unwrap();
            assert!(rest.is_empty() || rest.starts_with([' ', '\r', '\n']));
        }
        Ok(Err(named)) => assert!(named.chars().count() <= 100 && !named.contains('\n')),
        Err(_) => {}
    }
}

/// An outside agent's or an MCP server's connection. Its owner is given each request whole, with the
/// host named only in the URL, and then it ends.
pub fn requests(input: &[u8]) {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        // With room for an answer to each request, since none is read.
        let (mut program, host) = duplex(1 << 20);
        program.write_all(&[&PROXY_PORT.to_be_bytes(), input].concat()).await.unwrap();
        let (mut exchanges, mut carried) = (Front::over(granted(), host), 0);
        loop {
            for _ in 0..16 {
                tokio::task::yield_now().await;
            }
            let Ok(exchange) = exchanges.try_recv() else { break };
            carried += exchange.body.len();
            assert!(carried < input.len() && !exchange.headers.contains_key(header::HOST));
            exchange.answer(Response::new(""));
        }
        drop(program);
        while exchanges.recv().await.is_some() {}
    });
}

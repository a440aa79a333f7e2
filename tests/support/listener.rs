//! A loopback listener that records every connection, whether or not it speaks HTTP.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

/// What the test itself says to the listener. Neither is recorded.
const CATCH_UP: &str = "catch up\n";
const STOP: &str = "stop\n";

pub struct Listener {
    pub socket: TcpListener,
    address: SocketAddr,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Listener {
    /// Answers `200` with this body.
    pub fn saying(body: &'static str) -> Self {
        Self::start(move |_| vec![format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}")])
    }

    /// `answer` turns a request's head into a raw response, whose pieces are sent apart.
    pub fn start(answer: impl Fn(&str) -> Vec<String> + Send + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, accepting) = (socket.local_addr().unwrap(), socket.try_clone().unwrap());
        let listener = Self { socket, address, heads: Arc::default() };
        let heads = listener.heads.clone();
        thread::spawn(move || {
            for mut stream in accepting.incoming().flatten() {
                let head = read_request(&stream);
                match head.as_str() {
                    STOP => break,
                    CATCH_UP => continue,
                    _ => heads.lock().unwrap().push(head.clone()),
                }
                for piece in answer(&head) {
                    // The client may have hung up.
                    let _ = stream.write_all(piece.as_bytes());
                    thread::sleep(Duration::from_millis(10));
                }
            }
        });
        listener
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The head of each connection made before this call.
    pub fn seen(&self) -> Vec<String> {
        self.tell(CATCH_UP).unwrap();
        self.heads.lock().unwrap().clone()
    }

    /// Connections are served in order, so this returns after all earlier ones.
    fn tell(&self, word: &str) -> std::io::Result<usize> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.write_all(format!("{word}\n").as_bytes())?;
        stream.read_to_end(&mut Vec::new())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.tell(STOP);
    }
}

/// Returns the head. The body is read too, or closing would reset the connection.
fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: String = lines.map(|line| line + "\n").collect();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let _ = reader.read_exact(&mut vec![0; length.unwrap_or(0)]);
    head
}

//! What the fuzz targets share.

pub mod client;
pub mod episode;
pub mod frame;
mod grammar;
mod vocabulary;

pub type Request = Vec<Vec<u8>>;

pub fn words(line: &str) -> Request {
    line.split(' ').map(Vec::from).collect()
}

pub fn encode(request: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", request.len()).into_bytes();
    for word in request.iter().map(AsRef::as_ref) {
        bytes.extend(format!("${}\r\n", word.len()).as_bytes());
        bytes.extend_from_slice(word);
        bytes.extend_from_slice(b"\r\n");
    }
    bytes
}

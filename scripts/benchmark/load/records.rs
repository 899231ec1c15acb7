//! Loads whose values are real records, one request at a time.

use std::io::Write;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::Result;
use crate::connection::{Connection, Reply};

/// How many SETs pass between two readings of DBSIZE.
const READING_EVERY: usize = 200;

pub struct Records(Vec<Vec<u8>>);

impl Records {
    /// In the file, each record follows its length in four bytes, little-endian.
    pub fn read(path: &str) -> Result<Self> {
        let file = fs::read(path)?;
        let (mut rest, mut records) = (&file[..], Vec::new());
        while let Some((len, after)) = rest.split_first_chunk() {
            let split = after.split_at_checked(u32::from_le_bytes(*len) as usize);
            let (record, after) = split.ok_or("the last record is cut short")?;
            records.push(record.to_vec());
            rest = after;
        }
        Ok(Self(records))
    }

    /// Writes each record once, at `rate` a second or, if that is 0, as fast as it goes. Returns
    /// the mean number of keys held during the last third.
    pub fn fill(&self, connection: &mut Connection, rate: u32) -> Result<Vec<u64>> {
        let (began, mut readings) = (Instant::now(), Vec::new());
        for key in 0..self.0.len() {
            if rate > 0 {
                let due = Duration::from_secs(key as u64) / rate;
                thread::sleep(due.saturating_sub(began.elapsed()));
            }
            self.set(connection, key)?;
            if key >= self.0.len() * 2 / 3 && (self.0.len() - 1 - key).is_multiple_of(READING_EVERY)
            {
                readings.push(connection.count_keys()?);
            }
        }
        let held = readings.iter().sum::<u64>() / readings.len() as u64;
        Ok(vec![held])
    }

    /// Reads each key, and writes it after a miss. Returns the number of misses, and the most keys
    /// that the server was seen to hold.
    pub fn read_through(&self, connection: &mut Connection, keys: &[u64]) -> Result<Vec<u64>> {
        let (mut misses, mut held) = (0, 0);
        for stretch in keys.chunks(keys.len().div_ceil(50)) {
            for &key in stretch {
                let get = format!("*2\r\n$3\r\nGET\r\n$16\r\nkey:{key:012}\r\n");
                connection.send(get.as_bytes(), 1)?;
                if connection.next_reply()? != Some(Reply::Text) {
                    misses += 1;
                    self.set(connection, key as usize)?;
                }
            }
            held = held.max(connection.count_keys()?);
        }
        Ok(vec![misses, held])
    }

    fn set(&self, connection: &mut Connection, key: usize) -> Result<()> {
        let record = self.0.get(key).ok_or("there are more keys than records")?;
        let mut request = Vec::with_capacity(record.len() + 100);
        write!(
            request,
            "*5\r\n$3\r\nSET\r\n$16\r\nkey:{key:012}\r\n${}\r\n",
            record.len()
        )?;
        request.extend(record);
        request.extend(b"\r\n$2\r\nEX\r\n$4\r\n3600\r\n");
        connection.send(&request, 1)?;
        connection.next_reply().map(drop)
    }
}

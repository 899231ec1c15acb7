use super::*;

fn append(feed: &Feed, bytes: &[u8]) -> Offset {
    feed.append(Recording {
        bytes,
        first_db: 0,
        last_db: 0,
        needs_transaction: false,
    })
}

fn read_all(cursor: &mut Cursor) -> Vec<u8> {
    let mut bytes = Vec::new();
    while cursor.read(&mut bytes, 10_000) > 0 {}
    bytes
}

const SELECT: &[u8] = b"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n";

#[test]
fn each_cursor_reads_everything_after_it_joined_from_a_select_on() {
    let feed = Arc::new(Feed::default());
    let long = Vec::from_iter((0..200_000).map(|it| (it % 251) as u8));
    let mut early = feed.follow();
    append(&feed, &long);
    let mut late = feed.follow();
    append(&feed, b"x");
    assert_eq!(read_all(&mut late), [SELECT, b"x"].concat());
    assert_eq!(read_all(&mut early), [SELECT, &long, SELECT, b"x"].concat());
    assert_eq!(early.offset(), feed.end());
    assert!(feed.size() <= 32 * 1024);
    drop((early, late));
    assert_eq!((feed.is_on(), feed.size()), (false, 0));
}

#[test]
fn a_reader_can_come_back_while_its_offset_is_retained() {
    let feed = Arc::new(Feed::default());
    let cursor = feed.follow();
    feed.retain(100_000);
    let left_at = append(&feed, b"x");
    drop(cursor);
    append(&feed, &[7; 90_000]);
    assert_eq!(read_all(&mut feed.resume(left_at).unwrap()), [7; 90_000]);
    assert!(feed.resume(feed.end() + 1).is_none());
    append(&feed, &[7; 90_000]);
    assert!(feed.start() > left_at && feed.resume(left_at).is_none());
}

#[tokio::test]
async fn a_cursor_waits_for_the_next_change() {
    let feed = Arc::new(Feed::default());
    let mut cursor = feed.follow();
    let reader = tokio::spawn(async move {
        cursor.readable().await;
        read_all(&mut cursor)
    });
    tokio::task::yield_now().await;
    assert!(!reader.is_finished());
    append(&feed, b"x");
    assert_eq!(reader.await.unwrap(), [SELECT, b"x"].concat());
}

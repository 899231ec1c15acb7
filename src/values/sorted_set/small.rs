//! A sorted set in one buffer.

use std::ops::Range;

use smallvec::SmallVec;

use crate::values::storage::{Buffer, Element, Item, Packed, Row};

/// Rows of member and score, in order. A score is an integer, or else the float's eight bytes.
#[derive(Clone, Default)]
pub struct Small(Buffer);

#[inline]
fn member_in(row: Row<'_>) -> Element<'_> {
    row.item(0).into()
}

#[inline]
fn score_in(row: Row) -> f64 {
    match row.item(1) {
        Item::Integer(score) => score as f64,
        float => f64::from_le_bytes(
            Element::from(float)[..]
                .try_into()
                .expect("a float's bytes"),
        ),
    }
}

impl Small {
    pub fn len(&self) -> usize {
        self.0.count()
    }

    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    pub fn score(&self, member: &[u8]) -> Option<f64> {
        self.0.find_row(Item::new(member)).map(score_in)
    }

    #[inline]
    pub fn lowest_score(&self) -> Option<f64> {
        self.0.rows().next().map(score_in)
    }

    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        let member = Item::new(member);
        let mut rows = self.0.rows().enumerate();
        let (rank, row) = rows.find(|(_, row)| row.item(0) == member)?;
        Some((rank, score_in(row)))
    }

    pub fn insert(&mut self, member: &[u8], score: f64) -> Option<f64> {
        let item = Item::new(member);
        let found = self.0.find_pair_or_last(item);
        let previous = found.ok().map(score_in);
        if previous == Some(score) {
            return previous;
        }
        // Times, and the members of another sorted set, come in order.
        let is_last = found.is_err_and(|last| last.is_none_or(|row| score_in(row) < score));
        if let Ok(row) = found {
            self.0.remove_rows(row.span(), 1);
        }
        let follows = |&row: &Row| {
            let other = score_in(row);
            other > score || (other == score && *member_in(row) > *member)
        };
        let successor = (!is_last).then(|| self.0.rows().find(follows)).flatten();
        let at = successor.map(|row| row.span().start);
        let float = score.to_le_bytes();
        let score = match score as i64 {
            integer if integer as f64 == score => Item::Integer(integer),
            _ => Item::Bytes(&float),
        };
        self.0.insert_row(at, &[item, score]);
        previous
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        let span = self.0.find_row(Item::new(member)).map(Row::span);
        span.map(|span| self.0.remove_rows(span, 1)).is_some()
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        let spans = self.rows(ranks.clone()).map(Row::span);
        if let Some(span) = spans.reduce(|first, last| first.start..last.end) {
            self.0.remove_rows(span, ranks.len());
        }
    }

    pub fn count_scores_while(&self, is_before: impl Fn(f64) -> bool) -> usize {
        let scores = self.0.rows().map(score_in);
        scores.take_while(|&score| is_before(score)).count()
    }

    pub fn count_members_while(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        let members = self.0.rows().map(member_in);
        members.take_while(|member| is_before(member)).count()
    }

    pub fn range(
        &self,
        ranks: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (Element<'_>, f64)> {
        // Rows can only be read forwards.
        let rows: SmallVec<[Row; 4]> = self.rows(ranks).collect();
        rows.into_iter().map(|row| (member_in(row), score_in(row)))
    }

    fn rows(&self, ranks: Range<usize>) -> impl Iterator<Item = Row<'_>> {
        self.0.rows().take(ranks.end).skip(ranks.start)
    }
}

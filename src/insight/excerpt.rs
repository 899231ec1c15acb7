//! A request cut down to a size that is safe to keep.

pub struct Excerpt {
    pub words: Vec<Word>,
    pub words_left_out: usize,
}

pub struct Word {
    pub start: Box<[u8]>,
    /// Of the whole word.
    pub len: usize,
}

impl Excerpt {
    /// The note of words that are left out counts as one of `most_words`.
    pub fn new(request: &[&[u8]], most_words: usize, longest_word: usize) -> Self {
        let kept = match request.len() > most_words {
            true => &request[..most_words - 1],
            false => request,
        };
        let word = |word: &&[u8]| Word {
            start: word[..word.len().min(longest_word)].into(),
            len: word.len(),
        };
        Self {
            words: kept.iter().map(word).collect(),
            words_left_out: request.len() - kept.len(),
        }
    }

    /// The words with notes of what is left out, as SLOWLOG GET gives them.
    pub fn with_notes(&self) -> Vec<Vec<u8>> {
        let word = |Word { start, len }: &Word| match len - start.len() {
            0 => start.to_vec(),
            more => [start, format!("... ({more} more bytes)").as_bytes()].concat(),
        };
        let more = self.words_left_out;
        let note = (more > 0).then(|| format!("... ({more} more arguments)").into());
        self.words.iter().map(word).chain(note).collect()
    }
}

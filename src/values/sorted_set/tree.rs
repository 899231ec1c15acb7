//! A B+ tree that is addressed by rank. Its owner keeps it sorted.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::heap::block_size;

// Each just fits an allocator size class.
type Leaf = ArrayVec<Link, 127>;
type Branch = ArrayVec<Child, 31>;

/// A member's position in the table, with its score so that most comparisons need not go there.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Link {
    score: f64,
    position: u32,
}

impl Link {
    #[inline]
    pub fn new(score: f64, position: usize) -> Self {
        let position = position as u32;
        Self { score, position }
    }

    #[inline]
    pub fn score(self) -> f64 {
        self.score
    }

    #[inline]
    pub fn position(self) -> usize {
        self.position as usize
    }
}

#[derive(Clone)]
pub struct Tree {
    root: Node,
    node_bytes: usize,
}

#[derive(Clone)]
enum Node {
    Leaf(Box<Leaf>),
    Branch(Box<Branch>),
}

#[derive(Clone)]
struct Child {
    first: Link,
    len: u32,
    node: Node,
}

impl Default for Tree {
    fn default() -> Self {
        let root = Node::Leaf(Box::default());
        Self {
            node_bytes: root.own_size(),
            root,
        }
    }
}

impl Tree {
    pub fn heap_size(&self) -> usize {
        self.node_bytes
    }

    /// The rank of the first link that fails `is_before`.
    #[inline]
    pub fn partition_point(&self, is_before: impl Fn(Link) -> bool) -> usize {
        let (mut node, mut rank) = (&self.root, 0);
        loop {
            match node {
                Node::Leaf(links) => return rank + links.partition_point(|&link| is_before(link)),
                Node::Branch(children) => {
                    let skipped = children[1..].partition_point(|child| is_before(child.first));
                    rank += total_len(&children[..skipped]);
                    node = &children[skipped].node;
                }
            }
        }
    }

    /// The rank of the link to `position`. `is_before` holds for the links that precede it.
    #[inline]
    pub fn rank_of(&self, position: usize, is_before: impl Fn(Link) -> bool) -> usize {
        let (mut node, mut rank) = (&self.root, 0);
        loop {
            match node {
                Node::Leaf(links) => return rank + offset_of(links, position),
                Node::Branch(children) => {
                    let index = child_with(children, position, &is_before);
                    rank += total_len(&children[..index]);
                    node = &children[index].node;
                }
            }
        }
    }

    pub fn get(&self, rank: usize) -> Link {
        let (links, offset) = self.leaf_at(rank);
        links[offset]
    }

    #[inline]
    pub fn last(&self) -> Option<Link> {
        let mut node = &self.root;
        loop {
            match node {
                Node::Leaf(links) => return links.last().copied(),
                Node::Branch(children) => node = &children.last()?.node,
            }
        }
    }

    pub fn insert(&mut self, rank: usize, link: Link) {
        self.edit(rank, 1, |links, offset| links.insert(offset, link));
    }

    /// Points the link to position `from` at `to`. `is_before` holds for the links that precede it.
    pub fn repoint(&mut self, from: usize, to: usize, is_before: impl Fn(Link) -> bool) {
        let mut node = &mut self.root;
        loop {
            match node {
                Node::Leaf(links) => {
                    let offset = offset_of(links, from);
                    links[offset].position = to as u32;
                    return;
                }
                Node::Branch(children) => {
                    let index = child_with(children, from, &is_before);
                    let child = &mut children[index];
                    if child.first.position() == from {
                        child.first.position = to as u32;
                    }
                    node = &mut child.node;
                }
            }
        }
    }

    pub fn repoint_all(&mut self, new_position: &impl Fn(usize) -> usize) {
        self.root.repoint_all(new_position);
    }

    pub fn remove(&mut self, rank: usize) -> Link {
        self.edit(rank, -1, |links, offset| links.remove(offset))
    }

    pub fn remove_range(&mut self, mut ranks: Range<usize>) {
        while !ranks.is_empty() {
            let (links, offset) = self.leaf_at(ranks.start);
            // A leaf keeps one link, to be merged into its neighbour.
            let count = ranks.len().min(links.len() - offset.max(1)).max(1);
            self.edit(ranks.start, -(count as i32), |links, offset| {
                links.drain(offset..offset + count);
            });
            ranks.end -= count;
        }
    }

    /// Runs `edit`, which adds `added` links, on the leaf that holds `rank`.
    fn edit<R>(&mut self, rank: usize, added: i32, edit: impl FnOnce(&mut Leaf, usize) -> R) -> R {
        let result = self.root.edit(rank, added, &mut self.node_bytes, edit);
        if self.root.is_full() {
            let right = self.root.split();
            let left = std::mem::replace(&mut self.root, Node::Branch(Box::default()));
            self.node_bytes += right.own_size() + self.root.own_size();
            if let Node::Branch(children) = &mut self.root {
                children.extend([left, right].map(Child::new));
            }
        } else if let Node::Branch(children) = &mut self.root
            && children.len() == 1
        {
            let only = children.remove(0).node;
            self.node_bytes -= std::mem::replace(&mut self.root, only).own_size();
        }
        result
    }

    pub(super) fn leaf_at(&self, mut rank: usize) -> (&[Link], usize) {
        let mut node = &self.root;
        loop {
            match node {
                Node::Leaf(links) => return (links, rank),
                Node::Branch(children) => {
                    let index;
                    (index, rank) = locate(children, rank);
                    node = &children[index].node;
                }
            }
        }
    }
}

impl Node {
    /// Leaves every node below this one neither full nor sparse.
    fn edit<R>(
        &mut self,
        rank: usize,
        added: i32,
        node_bytes: &mut usize,
        edit: impl FnOnce(&mut Leaf, usize) -> R,
    ) -> R {
        let children = match self {
            Self::Leaf(links) => return edit(links, rank),
            Self::Branch(children) => children,
        };
        let (index, rank) = locate(children, rank);
        let child = &mut children[index];
        let result = child.node.edit(rank, added, node_bytes, edit);
        child.len = child.len.wrapping_add_signed(added);
        if rank == 0 {
            child.first = child.node.first();
        }
        if child.node.is_full() {
            let right = Child::new(child.node.split());
            child.len -= right.len;
            *node_bytes += right.node.own_size();
            children.insert(index + 1, right);
        } else if child.node.is_sparse() {
            let left = index.saturating_sub(1);
            let mut right = children.remove(left + 1).node;
            if children[left].node.merge_or_share(&mut right) {
                *node_bytes -= right.own_size();
            } else {
                children.insert(left + 1, Child::new(right));
            }
            children[left].len = children[left].node.len() as u32;
        }
        result
    }

    fn repoint_all(&mut self, new_position: &impl Fn(usize) -> usize) {
        match self {
            Self::Leaf(links) => {
                for link in links.iter_mut() {
                    link.position = new_position(link.position()) as u32;
                }
            }
            Self::Branch(children) => {
                for child in children.iter_mut() {
                    child.node.repoint_all(new_position);
                    child.first = child.node.first();
                }
            }
        }
    }

    fn first(&self) -> Link {
        match self {
            Self::Leaf(links) => links[0],
            Self::Branch(children) => children[0].first,
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Leaf(links) => links.len(),
            Self::Branch(children) => total_len(children),
        }
    }

    fn is_full(&self) -> bool {
        match self {
            Self::Leaf(links) => links.is_full(),
            Self::Branch(children) => children.is_full(),
        }
    }

    fn is_sparse(&self) -> bool {
        match self {
            Self::Leaf(links) => links.len() < links.capacity() / 4,
            Self::Branch(children) => children.len() < children.capacity() / 4,
        }
    }

    fn own_size(&self) -> usize {
        block_size(match self {
            Self::Leaf(_) => size_of::<Leaf>(),
            Self::Branch(_) => size_of::<Branch>(),
        })
    }

    /// Takes the upper half.
    fn split(&mut self) -> Self {
        match self {
            Self::Leaf(links) => Self::Leaf(upper_half(links)),
            Self::Branch(children) => Self::Branch(upper_half(children)),
        }
    }

    fn merge_or_share(&mut self, right: &mut Self) -> bool {
        match (self, right) {
            (Self::Leaf(left), Self::Leaf(right)) => merge_or_share(left, right),
            (Self::Branch(left), Self::Branch(right)) => merge_or_share(left, right),
            _ => unreachable!("all leaves are at one depth"),
        }
    }
}

impl Child {
    fn new(node: Node) -> Self {
        let (first, len) = (node.first(), node.len() as u32);
        Self { first, len, node }
    }
}

#[inline]
fn total_len(children: &[Child]) -> usize {
    children.iter().map(|child| child.len as usize).sum()
}

/// The child that holds the link to `position`. `is_before` holds for the links that precede it.
#[inline]
fn child_with(children: &[Child], position: usize, is_before: impl Fn(Link) -> bool) -> usize {
    children[1..].partition_point(|it| it.first.position() == position || is_before(it.first))
}

/// Faster than a binary search, whose cache misses come one after another.
#[inline]
fn offset_of(links: &[Link], position: usize) -> usize {
    let offset = links.iter().position(|link| link.position() == position);
    offset.expect("every member has a link")
}

/// The child that holds `rank`, and the rank within it. One past the end is in the last child.
#[inline]
fn locate(children: &[Child], mut rank: usize) -> (usize, usize) {
    let mut index = 0;
    while index + 1 < children.len() && rank >= children[index].len as usize {
        rank -= children[index].len as usize;
        index += 1;
    }
    (index, rank)
}

fn upper_half<T, const N: usize>(items: &mut ArrayVec<T, N>) -> Box<ArrayVec<T, N>> {
    Box::new(items.drain(N / 2..).collect())
}

/// Empties `right` into `left` and returns true if that leaves room to spare, or else evens them.
fn merge_or_share<T, const N: usize>(
    left: &mut ArrayVec<T, N>,
    right: &mut ArrayVec<T, N>,
) -> bool {
    let total = left.len() + right.len();
    let kept = if total <= N * 3 / 4 { total } else { total / 2 };
    if kept >= left.len() {
        left.extend(right.drain(..kept - left.len()));
    } else {
        *right = left.drain(kept..).chain(right.drain(..)).collect();
    }
    right.is_empty()
}

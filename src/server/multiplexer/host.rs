//! The task that polls a group: its own, or for a while another.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use tokio::task::unconstrained;

use super::group::Group;

#[derive(Clone)]
pub struct SharedGroup(Arc<Mutex<Hosted>>);

struct Hosted {
    group: Group,
    own_task: Waker,
}

impl SharedGroup {
    /// Gives the group a task of its own.
    pub fn spawn(group: Group) -> Self {
        let own_task = Waker::noop().clone();
        let shared = Self(Arc::new(Mutex::new(Hosted { group, own_task })));
        let hosted = shared.0.clone();
        // Running out of tokio's budget would wake another worker. A pass is bounded anyway.
        tokio::spawn(unconstrained(poll_fn(move |cx| {
            let mut hosted = hosted.lock();
            hosted.own_task.clone_from(cx.waker());
            hosted.group.poll(cx);
            Poll::<()>::Pending
        })));
        shared
    }

    /// Serves the group in this task until `wait` ends. tokio wakes an idle worker whenever two
    /// tasks become ready at once, and this makes them one.
    pub async fn serve_during(&self, wait: impl Future<Output = ()>) {
        let (_loan, mut wait) = (Loan(&self.0), pin!(wait));
        poll_fn(|cx| {
            self.0.lock().group.poll(cx);
            wait.as_mut().poll(cx)
        })
        .await;
    }
}

/// Gives the group back, also if the borrowing task is aborted.
struct Loan<'a>(&'a Mutex<Hosted>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let hosted = self.0.lock();
        hosted.group.wake_with(&hosted.own_task);
    }
}

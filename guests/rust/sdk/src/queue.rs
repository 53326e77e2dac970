//! The entries of the scheduling queue, and the call that compares two.

use std::cell::RefCell;
use std::rc::Rc;

use crate::codec::Decoder;
use crate::{Handle, Pod, QueueSort};

/// An entry of the scheduling queue.
#[derive(Clone, Copy, Debug)]
pub struct QueuedPod<'a> {
    /// The pod or, for one of Kubernetes' own pod groups, the member whose name comes first.
    pub pod: &'a Pod,
    /// Whether the entry is such a group.
    pub is_group: bool,
    /// Its priority.
    pub priority: i32,
    /// How often it has been tried.
    pub attempts: u32,
    /// When it last entered the queue, in Unix nanoseconds.
    pub queued_at: i64,
    /// When it first did, if the queue has noted that.
    pub first_queued_at: Option<i64>,
}

impl<'a> QueuedPod<'a> {
    /// Returns an entry for a test: a pod with its priority, which was queued at the time 0 and not yet tried.
    pub fn new(pod: &'a Pod) -> Self {
        QueuedPod { pod, is_group: false, priority: pod.priority(), attempts: 0, queued_at: 0, first_queued_at: None }
    }

    /// Reads what follows the pod's number.
    fn read(pod: &'a Pod, d: &mut Decoder) -> Self {
        QueuedPod {
            pod,
            is_group: d.read(),
            priority: d.read(),
            attempts: d.uint() as u32,
            queued_at: d.read(),
            first_queued_at: Some(d.read()).filter(|&time| time != 0),
        }
    }
}

/// How many of the queue's pods stay in the guest between two comparisons.
const KEPT_PODS: usize = 1 << 13;

thread_local! {
    /// Each pod is at its number modulo [`KEPT_PODS`], until a later one takes its place.
    static PODS: RefCell<Vec<Option<Rc<Pod>>>> = RefCell::new(vec![None; KEPT_PODS]);
}

fn kept_pod(id: u64) -> Rc<Pod> {
    PODS.with_borrow_mut(|pods| match &mut pods[id as usize % KEPT_PODS] {
        Some(pod) if pod.object.id == id => pod.clone(),
        place => place.insert(Rc::new(Pod::new(id))).clone(),
    })
}

/// Serves the call Less. It allocates nothing for pods that it knows.
pub fn less<P: QueueSort>(plugin: &P, handle: &dyn Handle, d: &mut Decoder) -> bool {
    let first_pod = kept_pod(d.uint());
    let first = QueuedPod::read(&first_pod, d);
    let second_pod = kept_pod(d.uint());
    let second = QueuedPod::read(&second_pod, d);
    plugin.less(handle, &first, &second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_kept_until_another_takes_its_place() {
        let first = kept_pod(1);
        assert!(Rc::ptr_eq(&first, &kept_pod(1)));
        let rival = 1 + KEPT_PODS as u64;
        assert_eq!([rival, 1].map(|id| kept_pod(id).object.id), [rival, 1]);
        assert_eq!(Rc::strong_count(&first), 1);
    }
}

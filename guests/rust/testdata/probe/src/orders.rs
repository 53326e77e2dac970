//! What a pod's annotations can tell the probe to do.

use std::hint::black_box;
use std::time::{Duration, SystemTime};

use schedbench_sdk::{Code, EventType, Handle, Pod, Result, Severity, Status};

use crate::{Memo, Probe, describe};

/// Returns an annotation that is not empty.
pub fn annotation<'a>(pod: &'a Pod, key: &str) -> Option<&'a str> {
    pod.annotations().get(key).map(String::as_str).filter(|value| !value.is_empty())
}

pub fn number(pod: &Pod, key: &str) -> i64 {
    annotation(pod, key).and_then(|value| value.parse().ok()).unwrap_or(0)
}

/// Makes 2^depth calls without a loop. With a negative depth it recurses for ever.
fn branch(depth: i64) -> i64 {
    if depth == 0 { 1 } else { black_box(branch(black_box(depth - 1)) + branch(black_box(depth - 1))) }
}

impl Probe {
    /// Does what the annotation named after the point says. With "trace", it also records the call as an event.
    pub fn obey(&self, point: &str, handle: &(impl Handle + ?Sized), memo: Option<&Memo>, pod: &Pod) -> Result {
        if let (Some(_), Some(memo)) = (annotation(pod, "trace"), memo) {
            handle.event(pod, EventType::Normal, point, "Trace", &memo.to_string());
        }
        let Some(order) = annotation(pod, point) else { return Ok(()) };
        match order {
            "panic" => panic!("as asked{}", "!".repeat(number(pod, "noise") as usize)),
            "loop" => while black_box(true) {},
            "recurse" => _ = branch(62),
            "overflow" => _ = branch(-1),
            "hoard" => loop {
                self.hoard.borrow_mut().push(vec![0; 1 << 20]);
            },
            "leak" => self.hoard.borrow_mut().push(vec![0; 2 << 10]),
            "wait" => {
                let total = Duration::from_millis(number(pod, "milliseconds") as u64);
                let now = handle.now().duration_since(SystemTime::UNIX_EPOCH)?;
                let ready_at = memo.unwrap().ready_at.get().unwrap_or(now + total);
                memo.unwrap().ready_at.set(Some(ready_at));
                if now < ready_at {
                    return Err(Status::ask_again((ready_at - now).min(total / 10)));
                }
            }
            "time" => {
                let began = handle.monotonic_now();
                while handle.monotonic_now() < began + Duration::from_millis(1) {}
                let seconds = handle.now().duration_since(SystemTime::UNIX_EPOCH)?.as_secs();
                return Err(Status::unschedulable(seconds.to_string()));
            }
            "snapshot" => {
                let (count, node) = (handle.nodes().iter().len(), handle.node("node-1").unwrap());
                let reasons = [count.to_string(), node.node().name().into(), handle.node("none").is_none().to_string()];
                return Err(Status::with_reasons(Code::Unschedulable, reasons));
            }
            "log" => {
                handle.log(Severity::Info, "quiet", &[]);
                handle.log(Severity::Warning, "loud", &[("pod", pod.name())]);
            }
            "state" => return Err(Status::unschedulable(memo.unwrap().to_string())),
            "pod" => return Err(Status::unschedulable(describe::pod(pod))),
            _ => {
                use Code::*;
                let codes = [Error, Unschedulable, UnschedulableAndUnresolvable, Wait, Skip, Pending];
                if let Some(code) = codes.into_iter().find(|code| *code as i64 == number(pod, point)) {
                    return Err(Status::new(code, format!("by {point}")));
                }
            }
        }
        Ok(())
    }
}

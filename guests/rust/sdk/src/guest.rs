//! The guest's side of a call: its header, the cycles, and the calls that every guest takes.

use std::cell::{Cell, OnceCell, RefCell};
use std::panic::PanicHookInfo;
use std::rc::Rc;

use crate::abi::op;
use crate::codec::{Decoder, Encoder};
use crate::host::{self, Host};
use crate::points::{Call, Points};
use crate::slots::{self, Runs};
use crate::{ClusterEvent, Plugin, Pod, boundary, store};

/// Everything that an instance holds but its nodes.
///
/// Other calls are served while PostFilter waits for the host. So a call takes the buffers that it
/// needs and puts them back, and borrows nothing here while the plugin runs.
pub struct Guest<P: Plugin> {
    points: Points<P>,
    started: OnceCell<Started<P>>,
    /// The cycles, by the host's numbers. It uses a number again once its cycle has ended.
    cycles: RefCell<Vec<Option<Cycle<P::State>>>>,
    inbox: RefCell<Vec<u8>>,
    /// A copy of the inbox, which the next call overwrites.
    message: Cell<Vec<u8>>,
    reply: Cell<Vec<u8>>,
}

/// What Init has made.
struct Started<P> {
    plugin: P,
    host: Host,
    events: Vec<ClusterEvent<P>>,
}

/// One CycleState of the scheduler's, with the pod of its latest call.
#[derive(Clone)]
struct Cycle<S> {
    state: Rc<RefCell<S>>,
    pod: Rc<Pod>,
}

impl<P: Plugin> Guest<P> {
    /// Returns a guest that waits for Init.
    pub const fn new(points: Points<P>) -> Self {
        Guest {
            points,
            started: OnceCell::new(),
            cycles: RefCell::new(Vec::new()),
            inbox: RefCell::new(Vec::new()),
            message: Cell::new(Vec::new()),
            reply: Cell::new(Vec::new()),
        }
    }

    /// Returns the address at which the host can write a message of that size.
    pub fn grow_inbox(&self, size: usize) -> *mut u8 {
        let mut inbox = self.inbox.borrow_mut();
        inbox.resize(size, 0);
        inbox.as_mut_ptr()
    }

    /// Answers the message in the inbox. It returns the reply's address and length, in two halves.
    pub fn call(&self, op: u32, length: usize) -> u64 {
        let (mut message, mut reply) = (self.message.take(), Encoder(self.reply.take()));
        message.clear();
        message.extend_from_slice(&self.inbox.borrow()[..length]);
        reply.0.clear();
        self.serve(op, Decoder(&message), &mut reply);
        let place = ((reply.0.as_ptr() as u64) << 32) | reply.0.len() as u64;
        self.message.set(message);
        self.reply.set(reply.0);
        place
    }

    fn serve(&self, op: u32, mut d: Decoder, reply: &mut Encoder) {
        let runs = Runs::read(&mut d);
        for _ in 0..d.count() {
            self.set_cycle(d.count(), None);
        }
        slots::apply_updates(&mut d);
        let (cycle_id, pod_id) = (d.count(), d.uint());
        match op {
            op::INIT => self.start(&mut d, reply),
            op::ALLOCATED => reply.uint(boundary::allocated_bytes()),
            op::LIVE_HEAP => reply.uint(boundary::live_bytes()),
            op::COLLECTOR => {
                // Rust frees memory as it goes: no collections so far, and no goal for one.
                reply.uint(0);
                reply.uint(0);
            }
            op::CLONE => {
                let Cycle { state, pod } = self.cycle(cycle_id, pod_id);
                self.set_cycle(d.count(), Some(Cycle { state: Rc::new(RefCell::clone(&state)), pod }));
            }
            op::LESS | op::TICK | op::CHANGED => self.serve_without_pod(op, &mut d, reply),
            _ => {
                let started = self.started();
                let serve = self.points.serve(op).expect("the host makes only the calls that Init named");
                let Cycle { state, pod } = self.cycle(cycle_id, pod_id);
                let (plugin, host, events) = (&started.plugin, &started.host, &started.events);
                serve(Call { op, plugin, host, events, state: &state, pod: &pod, runs, arguments: d, reply });
            }
        }
    }

    fn started(&self) -> &Started<P> {
        self.started.get().expect("the host's first call is Init")
    }

    #[inline(never)] // It stays out of the way of the calls that every pod makes.
    fn serve_without_pod(&self, op: u32, d: &mut Decoder, reply: &mut Encoder) {
        let Started { plugin, host, .. } = self.started();
        let hooks = &self.points.hooks;
        match op {
            op::LESS => reply.bool(hooks.less.expect("Init named Less")(plugin, host, d)),
            op::TICK => hooks.tick.expect("Init set a period")(plugin, host),
            _ => store::apply_changes(d, &|store, old, new| {
                if let Some(on_change) = hooks.on_change {
                    on_change(plugin, host, store, old, new);
                }
            }),
        }
    }

    /// Returns a call's cycle, which begins with its first call. A call of the scheduling queue has
    /// the cycle 0, and gets one that lasts only as long as it does.
    fn cycle(&self, id: usize, pod_id: u64) -> Cycle<P::State> {
        if let Some(Some(cycle)) = self.cycles.borrow_mut().get_mut(id) {
            if cycle.pod.object.id != pod_id {
                cycle.pod = Rc::new(Pod::new(pod_id));
            }
            return cycle.clone();
        }
        let cycle = Cycle { state: Rc::default(), pod: Rc::new(Pod::new(pod_id)) };
        if id != 0 {
            self.set_cycle(id, Some(cycle.clone()));
        }
        cycle
    }

    fn set_cycle(&self, id: usize, cycle: Option<Cycle<P::State>>) {
        let mut cycles = self.cycles.borrow_mut();
        if id >= cycles.len() {
            cycles.resize(id + 1, None);
        }
        cycles[id] = cycle;
    }

    /// Makes the plugin, and tells the host what it implements.
    fn start(&self, d: &mut Decoder, reply: &mut Encoder) {
        std::panic::set_hook(Box::new(print_panic));
        let (config, host) = (d.read::<String>(), Host { lowest_severity: d.uint() });
        let Some(plugin) = reply.outcome(P::new(&host, &config)) else {
            reply.uint(0);
            reply.count(0);
            return;
        };
        if let Some(period) = self.points.period(&plugin) {
            host::set_period(period);
        }
        let events = self.points.events(&plugin);
        reply.uint(self.points.ops(&plugin) | (1 << op::LIVE_HEAP) | (1 << op::COLLECTOR));
        reply.count(events.len());
        for event in &events {
            reply.text(&event.resource);
            reply.uint(event.actions.0.into());
            reply.bool(event.hint.is_some());
        }
        assert!(self.started.set(Started { plugin, host, events }).is_ok(), "the plugin was started twice");
    }
}

/// Prints a panic so that the host, which looks for a line that starts with "panic: ", finds its
/// message and its place.
fn print_panic(panic: &PanicHookInfo) {
    let payload = panic.payload();
    let message = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref().map(String::as_str));
    let mut lines = message.unwrap_or("a value that is not text").splitn(2, '\n');
    boundary::print("panic: ");
    boundary::print(lines.next().unwrap_or_default());
    if let Some(place) = panic.location() {
        boundary::print(&format!(", at {}:{}", place.file(), place.line()));
    }
    boundary::print("\n");
    boundary::print(lines.next().unwrap_or_default());
}

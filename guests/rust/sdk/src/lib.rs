//! Kubernetes scheduler plugins that run as WebAssembly guests.
//!
//! A guest is a `cdylib` crate. Its plugin is a type that implements [`Plugin`] and a trait for
//! each extension point that it takes part in, and [`register!`] makes it the module's plugin:
//!
//! ```
//! use schedbench_sdk::{Filter, Handle, NodeInfo, Plugin, Pod, Result, Status, register};
//!
//! /// Keeps pods off nodes that already have ten.
//! struct Sparse;
//!
//! register!(Sparse);
//!
//! impl Plugin for Sparse {
//!     type State = ();
//!
//!     fn new(_: &dyn Handle, _config: &str) -> Result<Self> {
//!         Ok(Sparse)
//!     }
//! }
//!
//! impl Filter for Sparse {
//!     fn filter(&self, _: &dyn Handle, _: &(), _: &Pod, node: &NodeInfo) -> Result {
//!         if node.pod_count() >= 10 {
//!             return Err(Status::unschedulable("node(s) had ten pods"));
//!         }
//!         Ok(())
//!     }
//! }
//! ```
//!
//! Build it with `cargo build --release --target wasm32-unknown-unknown`. For any other target the
//! plugin is ordinary Rust, and [`testing`] makes the arguments for its unit tests.
//!
//! # Lifetimes
//!
//! A field of a pod or node is fetched from the scheduler when it is first read, and kept until it
//! changes. So pods, nodes and the items of a [`Store`] are only ever lent, for one call. Clone the
//! fields that must last.
//!
//! ```compile_fail
//! # use schedbench_sdk::*;
//! struct Hoarder(std::cell::Cell<Option<&'static NodeInfo>>);
//! # impl Plugin for Hoarder {
//! #     type State = ();
//! #     fn new(_: &dyn Handle, _: &str) -> Result<Self> { Ok(Hoarder(None.into())) }
//! # }
//!
//! impl Filter for Hoarder {
//!     fn filter(&self, _: &dyn Handle, _: &(), _: &Pod, node: &NodeInfo) -> Result {
//!         self.0.set(Some(node)); // The node does not live long enough.
//!         Ok(())
//!     }
//! }
//! ```
//!
//! # Panics
//!
//! A panic fails the pod with its message and place, and the scheduler starts a fresh instance.

mod abi;
mod affinity;
mod batch;
#[allow(unsafe_code)]
mod boundary;
mod codec;
mod events;
mod fields;
mod guest;
mod handle;
mod host;
mod image;
mod json;
mod label_syntax;
mod node;
mod node_info;
mod object;
mod path;
mod plugin;
mod pod;
mod points;
mod queue;
mod resources;
mod selector;
mod sign;
mod slots;
mod status;
mod store;
mod symbol;
mod taint;
pub mod testing;
mod timestamp;
mod value;

pub use affinity::{NodeAffinity, NodeSelectorTerm, PodAffinity, PodAffinityTerm, Preferred, SpreadConstraint};
pub use events::{Actions, Change, ClusterEvent, EventObject, Hint, QueueingHint};
pub use fields::{Owner, Volume};
pub use handle::{Candidate, EventType, Handle, Lent, Nodes, PostFilterHandle, Preemption, Severity};
pub use image::Image;
pub use json::JsonError;
pub use node::Node;
pub use node_info::{HostPort, NodeInfo};
pub use object::Object;
pub use path::{Field, Path};
pub use plugin::*;
pub use pod::{Condition, Container, Pod, Port};
pub use queue::QueuedPod;
pub use resources::{ContainerResources, PodResources, Quantity, ResourceList, Resources};
pub use selector::{Labels, Operator, Requirement, Selector};
pub use sign::SignFragment;
pub use status::{Code, Result, Status};
pub use store::{Item, Store};
pub use symbol::Symbol;
pub use taint::{Taint, Toleration};
pub use value::Value;

/// What [`register!`] expands to. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::guest::Guest;
    pub use crate::points::{Detect, Hooks, NotImplemented, Points};
}

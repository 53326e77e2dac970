//! The numbers of the guest interface, as docs/sdk-specification.md specifies them.

/// Calls from the host to the guest.
pub mod op {
    pub const INIT: u32 = 0;
    pub const CLONE: u32 = 1;
    pub const ALLOCATED: u32 = 2;
    pub const HINT: u32 = 3;
    pub const SIGN_POD: u32 = 4;
    pub const PRE_ENQUEUE: u32 = 5;
    pub const PRE_FILTER: u32 = 6;
    pub const ADD_POD: u32 = 7;
    pub const REMOVE_POD: u32 = 8;
    pub const FILTER: u32 = 9;
    pub const POST_FILTER: u32 = 10;
    pub const PRE_SCORE: u32 = 11;
    pub const SCORE: u32 = 12;
    pub const NORMALIZE_SCORE: u32 = 13;
    pub const RESERVE: u32 = 14;
    pub const UNRESERVE: u32 = 15;
    pub const PERMIT: u32 = 16;
    pub const PRE_BIND_PRE_FLIGHT: u32 = 17;
    pub const PRE_BIND: u32 = 18;
    pub const BIND: u32 = 19;
    pub const POST_BIND: u32 = 20;
    pub const LIVE_HEAP: u32 = 21;
    pub const NORMALIZE_NODES: u32 = 22;
    pub const COLLECTOR: u32 = 23;
    pub const CHANGED: u32 = 24;
    pub const TICK: u32 = 25;
    pub const LESS: u32 = 26;
    /// One more than the highest that is about a pod.
    pub const COUNT: usize = 23;
}

/// Calls from the guest to the host.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    ObjectPart = 0,
    NodeInfoPart = 1,
    CallNodes = 2,
    SnapshotNodes = 3,
    SnapshotNode = 4,
    SnapshotSize = 5,
    FeatureEnabled = 6,
    Log = 7,
    Event = 8,
    WaitingPods = 9,
    AllowWaitingPod = 10,
    RejectWaitingPod = 11,
    RunFilterPlugins = 12,
    RunPreScorePlugins = 13,
    RunScorePlugins = 14,
    WatchSelectors = 15,
    ServiceSelectors = 16,
    ControllerSelector = 17,
    HasDeviceClass = 18,
    AskAgain = 19,
    ObjectField = 21,
    ObjectJson = 22,
    Activate = 23,
    Watch = 24,
    WatchNominations = 25,
    SetPeriod = 26,
    EnablePreemption = 27,
    FindVictims = 28,
    Preempt = 29,
}

/// The parts of an object.
pub mod part {
    pub const PROTO: u32 = 1 << 0;
    pub const META: u32 = 1 << 1;
    pub const LABELS: u32 = 1 << 2;
    pub const ANNOTATIONS: u32 = 1 << 3;
    pub const TAINTS: u32 = 1 << 4;
    pub const NODE_SELECTOR: u32 = 1 << 5;
    pub const TOLERATIONS: u32 = 1 << 6;
    pub const CONTAINERS: u32 = 1 << 7;
    pub const REQUESTS: u32 = 1 << 8;
    pub const CONDITIONS: u32 = 1 << 9;
    pub const GATES: u32 = 1 << 10;
    pub const IDENTITY: u32 = 1 << 11;
    pub const TIMES: u32 = 1 << 12;
    pub const NODE_AFFINITY: u32 = 1 << 13;
    pub const POD_AFFINITY: u32 = 1 << 14;
    pub const SPREAD: u32 = 1 << 15;
    pub const CONTAINER_REQUESTS: u32 = 1 << 16;
    pub const CONTAINER_LIMITS: u32 = 1 << 17;
    pub const PORTS: u32 = 1 << 18;
    pub const CAPACITY: u32 = 1 << 19;
}

/// The parts of a NodeInfo.
pub mod info_part {
    pub const NODE: u32 = 1 << 0;
    pub const PODS: u32 = 1 << 1;
    pub const REQUESTED: u32 = 1 << 2;
    pub const ALLOCATABLE: u32 = 1 << 3;
    pub const IMAGES: u32 = 1 << 4;
    /// In an update: the slot's node is gone.
    pub const VACATED: u32 = 1 << 5;
    pub const POD_COUNT: u32 = 1 << 6;
    pub const USED_PORTS: u32 = 1 << 7;
    pub const NOMINATED_PODS: u32 = 1 << 8;
}

/// The kinds of object in a queueing hint or a watch.
pub mod kind {
    pub const NONE: u64 = 0;
    pub const POD: u64 = 1;
    pub const NODE: u64 = 2;
}

/// The kinds of value in the answer to [`Request::ObjectField`].
pub mod value_kind {
    pub const NULL: u64 = 0;
    pub const BOOL: u64 = 1;
    pub const INT: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const STRING: u64 = 4;
    pub const LIST: u64 = 5;
    pub const MAP: u64 = 6;
}

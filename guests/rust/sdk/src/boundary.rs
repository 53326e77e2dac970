//! The module's imports, exports and allocator. This is the only module that uses `unsafe`.

#[cfg(not(target_arch = "wasm32"))]
pub use native::*;
#[cfg(target_arch = "wasm32")]
pub use wasm::*;

/// Makes a [`Plugin`](crate::Plugin) the guest's plugin. Use it once in a crate.
///
/// It finds the extension points by the traits that the type implements. For a target other than
/// wasm it exports nothing.
///
/// ```
/// # use schedbench_sdk::{Handle, Plugin, Result};
/// # struct Mine;
/// # impl Plugin for Mine {
/// #     type State = ();
/// #     fn new(_: &dyn Handle, _: &str) -> Result<Self> { Ok(Mine) }
/// # }
/// schedbench_sdk::register!(Mine);
/// ```
#[macro_export]
macro_rules! register {
    ($plugin:ty) => {
        const _: () = {
            use $crate::__private::Guest;

            ::std::thread_local! {
                static GUEST: Guest<$plugin> = const { Guest::new($crate::__points!($plugin)) };
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(no_mangle))]
            extern "C" fn schedbench_v1_inbox(size: usize) -> *mut u8 {
                GUEST.with(|guest| guest.grow_inbox(size))
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(no_mangle))]
            extern "C" fn schedbench_v1_call(op: u32, length: usize) -> u64 {
                GUEST.with(|guest| guest.call(op, length))
            }

            // Where they are not exported, this keeps the plugin from counting as dead code.
            let _ = (schedbench_v1_inbox, schedbench_v1_call);
        };
    };
}

#[cfg(target_arch = "wasm32")]
mod wasm {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;
    use std::time::Duration;

    use crate::abi::Request;

    #[link(wasm_import_module = "schedbench/v1")]
    unsafe extern "C" {
        fn request(request: u32, message: *const u8, length: usize, buffer: *mut u8, limit: usize) -> usize;
        fn reread(buffer: *mut u8);
    }

    /// WASI's `ciovec`.
    #[repr(C)]
    struct Chunk(*const u8, usize);

    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        fn fd_write(descriptor: u32, chunks: *const Chunk, count: usize, written: *mut usize) -> u32;
        fn clock_time_get(clock: u32, precision: u64, nanoseconds: *mut u64) -> u32;
    }

    /// Returns the time since the Unix epoch.
    pub fn wall_clock() -> Duration {
        const REALTIME: u32 = 0;
        read_clock(REALTIME)
    }

    /// Returns the time since some fixed moment.
    pub fn monotonic_clock() -> Duration {
        const MONOTONIC: u32 = 1;
        read_clock(MONOTONIC)
    }

    fn read_clock(clock: u32) -> Duration {
        let mut nanoseconds = 0;
        // SAFETY: The host writes one `u64`.
        unsafe { clock_time_get(clock, 1, &mut nanoseconds) };
        Duration::from_nanos(nanoseconds)
    }

    /// Makes a request of the host, and replaces the content of `reply` with its answer.
    pub fn send(kind: Request, message: &[u8], reply: &mut Vec<u8>) {
        reply.clear();
        // SAFETY: The host writes to `reply` only if the answer fits its capacity, and after the
        // `reserve` it does. Either way `length` bytes are then initialised.
        unsafe {
            let length = request(kind as u32, message.as_ptr(), message.len(), reply.as_mut_ptr(), reply.capacity());
            if length > reply.capacity() {
                reply.reserve(2 * length);
                reread(reply.as_mut_ptr());
            }
            reply.set_len(length);
        }
    }

    /// Writes to standard error, which the host quotes if the call then fails. It does not allocate.
    pub fn print(text: &str) {
        const STANDARD_ERROR: u32 = 2;
        // SAFETY: The host reads one chunk, which is `text`, and writes one `usize`.
        unsafe { fd_write(STANDARD_ERROR, &Chunk(text.as_ptr(), text.len()), 1, &mut 0) };
    }

    thread_local! {
        static ALLOCATED: Cell<u64> = const { Cell::new(0) };
        static FREED: Cell<u64> = const { Cell::new(0) };
    }

    /// Returns the bytes allocated so far.
    pub fn allocated_bytes() -> u64 {
        ALLOCATED.get()
    }

    /// Returns the bytes allocated and not yet freed.
    pub fn live_bytes() -> u64 {
        ALLOCATED.get() - FREED.get()
    }

    /// The standard allocator, with its bytes counted.
    struct Counting;

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    fn count(block: *mut u8, allocated: usize, freed: usize) -> *mut u8 {
        if block.is_null() {
            print("out of memory\n"); // The host knows these words.
        } else {
            ALLOCATED.set(ALLOCATED.get() + allocated as u64);
            FREED.set(FREED.get() + freed as u64);
        }
        block
    }

    // SAFETY: Each method hands its arguments to `System`, and returns what that returns.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: The caller's promises are those that `System` needs.
            count(unsafe { System.alloc(layout) }, layout.size(), 0)
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: As above.
            count(unsafe { System.realloc(block, layout, size) }, size, layout.size())
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            FREED.set(FREED.get() + layout.size() as u64);
            // SAFETY: As above.
            unsafe { System.dealloc(block, layout) }
        }
    }
}

/// Outside wasm there is no host. Objects come from [`crate::testing`], and miss no part.
#[cfg(not(target_arch = "wasm32"))]
mod native {
    use std::sync::LazyLock;
    use std::time::{Duration, Instant, SystemTime};

    use crate::abi::Request;

    #[allow(clippy::ptr_arg)] // It has the signature of the real one.
    pub fn send(kind: Request, _message: &[u8], _reply: &mut Vec<u8>) {
        unreachable!("there is no host to answer the request {kind:?}")
    }

    pub fn print(text: &str) {
        eprint!("{text}");
    }

    pub fn wall_clock() -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    pub fn monotonic_clock() -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }

    pub fn allocated_bytes() -> u64 {
        0
    }

    pub fn live_bytes() -> u64 {
        0
    }
}

//! Conditions: a predicate over a team's messages, for `plugin("x.wasm")` in a flow.
//!
//! ```
//! use cave_guest::condition::{Kind, Message};
//!
//! fn is_brief(log: &[Message]) -> bool {
//!     log.iter().rfind(|message| message.kind == Kind::Report).is_some_and(|m| m.text.len() < 280)
//! }
//!
//! cave_guest::export_condition!(is_brief);
//! ```

pub use crate::bindings::condition::exports::cave::plugin::condition::{Kind, Message};

/// Exports a `fn(&[Message]) -> bool` as this component's condition.
#[macro_export]
macro_rules! export_condition {
    ($condition:path) => {
        #[allow(unsafe_code, reason = "the canonical ABI is raw pointers")]
        const _: () = {
            use $crate::__rt::condition_world::exports::cave::plugin::condition::Guest;

            struct Exported;

            impl Guest for Exported {
                fn holds(log: Vec<$crate::condition::Message>) -> bool {
                    $condition(&log)
                }
            }

            // Natively, as for unit tests, nothing is exported, and this keeps the function in use.
            let _ = <Exported as Guest>::holds;
            #[cfg(target_arch = "wasm32")]
            $crate::__rt::condition_world::export_condition_plugin!(
                Exported with_types_in $crate::__rt::condition_world
            );
        };
    };
}

//! The smallest useful guest, which shows the bare cost of wasm. It favours the nodes whose name
//! ends in the same digit as the pod's.

use schedbench_sdk::{
    Handle, NodeInfo, Nodes, Plugin, Pod, PreScore, Result, Score, SignFragment, SignPod, Status, register,
};

const MATCH_SCORE: i64 = 10;

struct NodeNumber {
    /// Favours all the other nodes.
    reverse: bool,
}

register!(NodeNumber);

/// The last character of a name, if it is a digit.
#[derive(Clone, Copy, PartialEq)]
struct Digit(u8);

impl Digit {
    const NONE: Digit = Digit(0);

    fn last_of(name: &str) -> Digit {
        name.bytes().last().filter(u8::is_ascii_digit).map_or(Digit::NONE, Digit)
    }
}

impl Plugin for NodeNumber {
    /// The pod's digit, from PreScore on.
    type State = Option<Digit>;

    fn new(_: &dyn Handle, config: &str) -> Result<Self> {
        match config.split_ascii_whitespace().collect::<String>().as_str() {
            "" | "{}" | r#"{"reverse":false}"# => Ok(NodeNumber { reverse: false }),
            r#"{"reverse":true}"# => Ok(NodeNumber { reverse: true }),
            _ => Err(Status::error(r#"NodeNumber takes a configuration like {"reverse": true}"#)),
        }
    }
}

impl SignPod for NodeNumber {
    fn sign_pod(&self, _: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        Ok(vec![SignFragment::int("v1.Pod.Name.LastDigit()", Digit::last_of(pod.name()).0.into())])
    }
}

impl PreScore for NodeNumber {
    fn pre_score(&self, _: &dyn Handle, state: &mut Option<Digit>, pod: &Pod, _: &Nodes) -> Result {
        *state = Some(Digit::last_of(pod.name()));
        Ok(())
    }
}

impl Score for NodeNumber {
    fn score(&self, _: &dyn Handle, state: &Option<Digit>, _: &Pod, node: &NodeInfo) -> Result<i64> {
        let wanted = state.ok_or_else(|| Status::error("NodeNumber must be enabled at PreScore too"))?;
        let matches = wanted != Digit::NONE && wanted == Digit::last_of(node.node().name());
        Ok(if matches != self.reverse { MATCH_SCORE } else { 0 })
    }
}

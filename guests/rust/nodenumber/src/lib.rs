//! The smallest useful guest, which shows the bare cost of wasm. It favours the nodes whose name
//! ends in the same digit as the pod's.

use schedbench_sdk::{
    BatchScore, Handle, NodeInfo, Nodes, Plugin, Pod, PreScore, Result, SignFragment, SignPod, Status, register,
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

    fn ends(self, name: &str) -> bool {
        self != Digit::NONE && name.as_bytes().last() == Some(&self.0)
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

impl BatchScore for NodeNumber {
    fn batch_score(&self, _: &dyn Handle, state: &Option<Digit>, _: &Pod) -> Result<impl Fn(&NodeInfo) -> Result<i64>> {
        let wanted = state.ok_or_else(|| Status::error("NodeNumber must be enabled at PreScore too"))?;
        let (same, other) = if self.reverse { (0, MATCH_SCORE) } else { (MATCH_SCORE, 0) };
        Ok(move |node: &NodeInfo| Ok(if wanted.ends(node.node().name()) { same } else { other }))
    }
}

#[cfg(test)]
mod tests {
    use schedbench_sdk::testing::{NodeData, NodeInfoData, PodData, Scheduler};

    use super::*;

    fn score(config: &str, pod: &str, node: &str) -> Result<i64> {
        let (scheduler, mut state) = (Scheduler::default(), None);
        let pod = Pod::from(PodData { name: pod.into(), ..Default::default() });
        let node = NodeInfoData { node: NodeData { name: node.into(), ..Default::default() }, ..Default::default() };
        let plugin = NodeNumber::new(&scheduler, config)?;
        plugin.pre_score(&scheduler, &mut state, &pod, &scheduler.nodes())?;
        plugin.batch_score(&scheduler, &state, &pod)?(&node.into())
    }

    #[test]
    fn the_configuration_can_reverse_the_scores() {
        for (config, same, other) in [("", 10, 0), ("{\"reverse\": false}\n", 10, 0), (r#"{ "reverse": true }"#, 0, 10)]
        {
            assert_eq!(score(config, "pod-1", "node-1"), Ok(same));
            assert_eq!(score(config, "pod-1", "node-2"), Ok(other));
            assert_eq!(score(config, "pod-x", "node-x"), Ok(other));
        }
        assert!(score(r#"{"reversed": true}"#, "pod-1", "node-1").is_err());
    }
}

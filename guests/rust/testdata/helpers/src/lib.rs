//! The port of plugin/testdata/helpers, the guest through which tests call the SDK's helpers. Its
//! Filter rejects every node, with the answer to the pod's question as the reason.

use schedbench_sdk::*;

struct Helpers;

register!(Helpers);

impl Plugin for Helpers {
    type State = ();

    /// The configuration may name a feature gate to ask for.
    fn new(handle: &dyn Handle, config: &str) -> Result<Self> {
        if !config.is_empty() {
            handle.feature_enabled(config);
        }
        Ok(Helpers)
    }
}

impl Filter for Helpers {
    fn filter(&self, handle: &dyn Handle, _: &(), pod: &Pod, node: &NodeInfo) -> Result {
        Err(Status::unschedulable(match pod.annotations().get("gate") {
            Some(gate) => handle.feature_enabled(gate).to_string(),
            None => answer(pod, node.node()),
        }))
    }
}

fn argument<'a>(pod: &'a Pod, name: &str) -> &'a str {
    pod.annotations().get(name).map_or("", String::as_str)
}

fn is_set(pod: &Pod, name: &str) -> bool {
    argument(pod, name) == "true"
}

fn number(text: &str) -> i64 {
    text.parse().expect("the argument is a number")
}

fn answer(pod: &Pod, node: &Node) -> String {
    match argument(pod, "question") {
        "TotalRequests" => total(pod.container_requests(), pod),
        "TotalLimits" => total(pod.container_limits(), pod),
        "QuantityValue" => Quantity { milli: number(argument(pod, "milli")) }.value().to_string(),
        "PodRequests" => resources(pod.requests()),
        "NodeResources" => format!("{} of which {}", resources(node.capacity()), resources(node.allocatable())),
        "ResizeDeferred" => pod.is_resize_deferred().to_string(),
        "OwnRequirement" => verdict(&own_requirement(pod), node),
        "PodsRequirement" => verdict(&pod.node_affinity().preferred[0].term.match_expressions[0], node),
        "LabelSelector" => {
            let selector = pod.spread_constraints()[0].selector.as_ref();
            selector.is_some_and(|selector| selector.matches(node.labels())).to_string()
        }
        "NodeSelectorTerm" => pod.node_affinity().preferred[0].term.matches(node).to_string(),
        "RequiredNodes" => pod.selects(node).to_string(),
        "Tolerates" => tolerates(pod, &node.taints()[0]).to_string(),
        // This SDK leaves the loop over a node's taints to the plugin.
        "Repels" => {
            let mut hard = node.taints().iter().filter(|taint| taint.effect != "PreferNoSchedule");
            hard.any(|taint| !tolerates(pod, taint)).to_string()
        }
        "SignTolerations" => {
            let fragment = SignFragment::tolerations(pod);
            format!("{} {}", fragment.key, fragment.json)
        }
        "ScaleScores" => scale(argument(pod, "scores"), is_set(pod, "reverse")),
        question => panic!("no such question: {question}"),
    }
}

fn total(amounts: &PodResources, pod: &Pod) -> String {
    let defaults = if is_set(pod, "defaults") { [("cpu", 100), ("memory", 2000)].into() } else { [].into() };
    let total =
        if is_set(pod, "containersOnly") { amounts.total_of_containers(&defaults) } else { amounts.total(&defaults) };
    sorted(total.iter().map(|(name, amount)| (name, amount.milli)))
}

fn resources(r: &Resources) -> String {
    let own =
        [("cpu", r.milli_cpu), ("memory", r.memory), ("ephemeral-storage", r.ephemeral_storage), ("pods", r.pods)];
    sorted(r.scalar.iter().map(|(name, amount)| (name.as_str(), *amount)).chain(own))
}

fn sorted<'a>(amounts: impl Iterator<Item = (&'a str, i64)>) -> String {
    let mut words: Vec<_> = amounts.map(|(name, amount)| format!("{name}={amount}")).collect();
    words.sort();
    format!("[{}]", words.join(" "))
}

fn own_requirement(pod: &Pod) -> Requirement {
    use Operator::*;
    let operator = [In, NotIn, Exists, DoesNotExist, Gt, Lt, Unknown][number(argument(pod, "operator")) as usize];
    let values: Vec<_> = argument(pod, "values").split(',').skip(1).collect();
    Requirement::new(argument(pod, "key"), operator, &values)
}

fn verdict(requirement: &Requirement, node: &Node) -> String {
    format!("valid {}, matches {}", requirement.is_valid(), requirement.matches(node.labels()))
}

fn tolerates(pod: &Pod, taint: &Taint) -> bool {
    pod.tolerations().iter().any(|toleration| toleration.tolerates(taint, is_set(pod, "comparisons")))
}

fn scale(words: &str, reverse: bool) -> String {
    let mut scores: Vec<_> = words.split_whitespace().map(|word| NodeScore { name: "", score: number(word) }).collect();
    scale_scores(&mut scores, reverse);
    let words: Vec<_> = scores.iter().map(|node| node.score.to_string()).collect();
    format!("[{}]", words.join(" "))
}

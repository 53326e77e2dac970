//! A guest that scores as Kubernetes' in-tree ImageLocality does: it favours the nodes that
//! already have a pod's images.

use std::borrow::Cow;

use schedbench_sdk::{
    BatchScore, Handle, Image, MAX_SCORE, NodeInfo, Plugin, Pod, Result, SignFragment, SignPod, Symbol, register,
};

// Between these sizes, the second for each image, the score rises from 0 to the maximum.
const MIN_BYTES: i64 = 23 << 20;
const MAX_BYTES_PER_IMAGE: i64 = 1000 << 20;

struct ImageLocality;

register!(ImageLocality);

impl Plugin for ImageLocality {
    type State = ();

    fn new(_: &dyn Handle, _: &str) -> Result<Self> {
        Ok(ImageLocality)
    }
}

impl SignPod for ImageLocality {
    fn sign_pod(&self, _: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        let mut names: Vec<_> = container_images(pod).map(with_tag).collect();
        names.sort_unstable();
        names.dedup();
        Ok(vec![SignFragment::strings("v1.Pod.Spec.CanonicalImageNames()", names)])
    }
}

impl BatchScore for ImageLocality {
    fn batch_score(&self, handle: &dyn Handle, _: &(), pod: &Pod) -> Result<impl Fn(&NodeInfo) -> Result<i64>> {
        let names = container_images(pod).chain(pod.image_volumes().iter().map(String::as_str));
        let wanted: Vec<Symbol> = names.map(|name| Symbol::from(&*with_tag(name))).collect();
        let (all_nodes, max_bytes) = (handle.nodes().len() as f64, MAX_BYTES_PER_IMAGE * wanted.len() as i64);
        // A rare image counts for less, or its few nodes would draw every pod.
        let worth = move |image: &Image| (image.size as f64 * (f64::from(image.num_nodes) / all_nodes)) as i64;
        Ok(move |node: &NodeInfo| {
            let bytes: i64 = wanted.iter().filter_map(|name| node.image(name)).map(worth).sum();
            if bytes <= MIN_BYTES {
                return Ok(0);
            }
            Ok(MAX_SCORE * (bytes.min(max_bytes) - MIN_BYTES) / (max_bytes - MIN_BYTES))
        })
    }
}

fn container_images(pod: &Pod) -> impl Iterator<Item = &str> {
    pod.init_containers().iter().chain(pod.containers()).map(|container| container.image.as_str())
}

/// Adds the default tag to a name that has none. A colon before a slash is a registry's port.
fn with_tag(name: &str) -> Cow<'_, str> {
    match name.bytes().rfind(|c| matches!(c, b':' | b'/')) {
        Some(b':') => name.into(),
        _ => [name, ":latest"].concat().into(),
    }
}

//! The fields that are read by their path. A new one needs nothing but its lines here.

use crate::{Item, Labels, Object, Path, Pod, Value};

/// One of an object's `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

fn owner(reference: &Value) -> Owner {
    Owner {
        api_version: reference["apiVersion"].to_text(),
        kind: reference["kind"].to_text(),
        name: reference["name"].to_text(),
        uid: reference["uid"].to_text(),
        controller: reference["controller"].is_true(),
    }
}

/// One of a pod's volumes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Volume {
    /// Its name.
    pub name: String,
    /// The key of its source, such as "persistentVolumeClaim", "ephemeral" or "configMap".
    pub kind: String,
    /// The claim of a "persistentVolumeClaim".
    pub claim_name: Option<String>,
}

fn volume(volume: &Value) -> Volume {
    Volume {
        name: volume["name"].to_text(),
        kind: volume.entries().map(|(key, _)| key).find(|&key| key != "name").unwrap_or_default().to_owned(),
        claim_name: volume["persistentVolumeClaim"]["claimName"].as_str().map(String::from),
    }
}

impl Object {
    /// Returns `metadata.ownerReferences`.
    pub fn owners(&self) -> &[Owner] {
        static OWNERS: Path<Vec<Owner>> =
            Path::new(&["metadata", "ownerReferences"], |list| list.items().iter().map(owner).collect());
        OWNERS.of(self)
    }
}

impl Item {
    /// Returns `metadata.creationTimestamp`, in Unix seconds.
    pub fn creation_time(&self) -> Option<i64> {
        static CREATED: Path<Option<i64>> = Path::new(&["metadata", "creationTimestamp"], Value::as_time);
        *CREATED.of(self.object())
    }

    /// Returns `metadata.labels`.
    pub fn labels(&self) -> &Labels {
        static LABELS: Path<Labels> = Path::new(&["metadata", "labels"], Value::to_labels);
        match (self.pod(), self.node()) {
            (Some(pod), _) => pod.labels(),
            (_, Some(node)) => node.labels(),
            _ => LABELS.of(self.object()),
        }
    }
}

impl Pod {
    /// Returns `metadata.ownerReferences`.
    pub fn owners(&self) -> &[Owner] {
        self.object.owners()
    }

    /// Returns `spec.volumes`.
    pub fn volumes(&self) -> &[Volume] {
        static VOLUMES: Path<Vec<Volume>> =
            Path::new(&["spec", "volumes"], |list| list.items().iter().map(volume).collect());
        VOLUMES.of(&self.object)
    }

    /// Returns `status.phase`, such as "Pending" or "Running".
    pub fn phase(&self) -> &str {
        static PHASE: Path<String> = Path::new(&["status", "phase"], Value::to_text);
        PHASE.of(&self.object)
    }

    /// Returns `status.startTime`, in Unix seconds.
    pub fn start_time(&self) -> Option<i64> {
        static START_TIME: Path<Option<i64>> = Path::new(&["status", "startTime"], Value::as_time);
        *START_TIME.of(&self.object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::PodData;

    #[test]
    fn a_test_gives_a_pod_its_fields_as_json() {
        let json = r#"{"spec": {"volumes": [{"name": "tmp", "emptyDir": {}}]}, "status": {"phase": "Running"}}"#;
        let pod = Pod::from(PodData { json: json.into(), ..Default::default() });
        assert_eq!(pod.volumes(), [Volume { name: "tmp".into(), kind: "emptyDir".into(), claim_name: None }]);
        assert_eq!((pod.phase(), pod.start_time(), pod.owners()), ("Running", None, &[][..]));
        assert_eq!(Pod::from(PodData::default()).phase(), "");
    }
}

//! The guest's own copies of the resources that it watches.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::codec::Decoder;
use crate::testing::{NodeData, PodData};
use crate::{EventObject, Handle, Lent, Node, Object, Pod, Selector};

/// One object of a watched resource.
#[derive(Debug)]
pub struct Item {
    namespace: String,
    name: String,
    object: EventObject,
}

impl Item {
    /// Returns an item for a test, from the whole object with its metadata. It panics if the text is not JSON.
    pub fn from_json(json: &str) -> Item {
        let object = Object::from_json(json);
        let metadata = object.value_at(&["metadata"]);
        let object = EventObject::Other(object);
        Item { namespace: metadata["namespace"].to_text(), name: metadata["name"].to_text(), object }
    }

    /// Returns `metadata.namespace`, which is empty for a resource that has none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Returns `metadata.name`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the object, for a [`Path`](crate::Path) to read.
    pub fn object(&self) -> &Object {
        self.object.object()
    }

    /// Returns the object if it is a pod.
    pub fn pod(&self) -> Option<&Pod> {
        if let EventObject::Pod(pod) = &self.object { Some(pod) } else { None }
    }

    /// Returns the object if it is a node.
    pub fn node(&self) -> Option<&Node> {
        if let EventObject::Node(node) = &self.object { Some(node) } else { None }
    }
}

impl From<PodData> for Item {
    fn from(data: PodData) -> Item {
        Item {
            namespace: data.namespace.clone(),
            name: data.name.clone(),
            object: EventObject::Pod(Box::new(data.into())),
        }
    }
}

impl From<NodeData> for Item {
    fn from(data: NodeData) -> Item {
        Item { namespace: String::new(), name: data.name.clone(), object: EventObject::Node(Box::new(data.into())) }
    }
}

/// The guest's own copy of a resource. Reading it does not leave the guest.
///
/// When a method of the plugin is called, the store is as new as the scheduler's own cache, and it does
/// not change during the call. It is still empty in [`Plugin::new`](crate::Plugin::new).
/// [`OnChange`](crate::OnChange) learns of each change. A store is equal only to itself.
///
/// ```
/// # use schedbench_sdk::*;
/// struct Gang {
///     groups: Store,
/// }
///
/// impl Plugin for Gang {
///     type State = ();
///
///     fn new(handle: &dyn Handle, _: &str) -> Result<Self> {
///         Ok(Gang { groups: Store::watch(handle, "podgroups.v1alpha1.example.com") })
///     }
/// }
///
/// impl PreEnqueue for Gang {
///     fn pre_enqueue(&self, _: &dyn Handle, pod: &Pod) -> Result {
///         let group = pod.labels().get("group").and_then(|name| self.groups.get(pod.namespace(), name));
///         group.map(|_| ()).ok_or(Status::unresolvable("its group is missing"))
///     }
/// }
///
/// let scheduler = testing::Scheduler::default();
/// let gang = Gang::new(&scheduler, "").unwrap();
/// let pod = Pod::from(testing::PodData { labels: [("group", "g")].into(), ..Default::default() });
/// assert!(gang.pre_enqueue(&scheduler, &pod).is_err());
/// gang.groups.put(Item::from_json(r#"{"metadata": {"name": "g"}}"#));
/// assert!(gang.pre_enqueue(&scheduler, &pod).is_ok());
/// ```
#[derive(Debug, Default)]
pub struct Store {
    namespaces: Rc<RefCell<BTreeMap<String, ItemsByName>>>,
}

type ItemsByName = BTreeMap<String, Rc<Item>>;

/// Is told of a change to a store, with the old item and the new.
pub type Notify<'a> = &'a dyn Fn(&Store, Option<&Item>, Option<&Item>);

/// Reads one change to a store and applies it. As a closure, its code is left out of a guest that watches nothing.
type Apply = Box<dyn Fn(&mut Decoder, Notify)>;

thread_local! {
    /// The watches, in the order of their requests, by which the host numbers them.
    static WATCHES: RefCell<Vec<Apply>> = const { RefCell::new(Vec::new()) };
}

/// Serves the call Changed one change at a time, so that the plugin finds each store in step with its index.
pub fn apply_changes(d: &mut Decoder, notify: Notify) {
    WATCHES.with_borrow(|watches| {
        for _ in 0..d.count() {
            watches[d.count()](d, notify);
        }
    });
}

impl Store {
    /// Watches a resource, such as "persistentvolumes" or "podgroups.v1alpha1.scheduling.x-k8s.io". Call it from
    /// [`Plugin::new`](crate::Plugin::new). The guest loads only if the argument `watch` names the resource too,
    /// which is not needed for "pods", "nodes" and "namespaces". As in the scheduler, the pods leave out those
    /// that have succeeded or failed.
    pub fn watch(handle: &dyn Handle, resource: &str) -> Store {
        handle.request_watch(resource, false);
        Store::for_next_watch()
    }

    /// Watches the pods that have no node in the API server yet, whichever scheduler they are for.
    pub fn watch_pending_pods(handle: &dyn Handle) -> Store {
        handle.request_watch("pods", true);
        Store::for_next_watch()
    }

    fn for_next_watch() -> Store {
        let store = Store::default();
        let same = Store { namespaces: store.namespaces.clone() };
        WATCHES.with_borrow_mut(|watches| watches.push(Box::new(move |d, notify| same.apply(d, notify))));
        store
    }

    fn apply(&self, d: &mut Decoder, notify: Notify) {
        let namespace = d.text();
        let name = d.text();
        match EventObject::read(d) {
            Some(object) => {
                self.put_and_notify(Item { namespace: namespace.into(), name: name.into(), object }, notify)
            }
            None => self.delete_and_notify(&namespace, &name, notify),
        }
    }

    /// Returns an item. The namespace is empty for a resource that has none.
    pub fn get(&self, namespace: &str, name: &str) -> Option<Lent<'_, Item>> {
        self.namespaces.borrow().get(namespace)?.get(name).cloned().map(Lent::from)
    }

    /// Returns the items of one namespace or of all, sorted by namespace and name.
    pub fn all(&self, namespace: Option<&str>) -> Vec<Lent<'_, Item>> {
        self.list(namespace, &Selector::default())
    }

    /// Returns those of [`Store::all`] whose labels the selector matches. It looks at each, so where that
    /// would be done for every pod, keep an index with [`OnChange`](crate::OnChange).
    pub fn list(&self, namespace: Option<&str>, selector: &Selector) -> Vec<Lent<'_, Item>> {
        let namespaces = self.namespaces.borrow();
        let chosen: Vec<&ItemsByName> = match namespace {
            Some(namespace) => namespaces.get(namespace).into_iter().collect(),
            None => namespaces.values().collect(),
        };
        // An empty selector spares fetching the labels.
        let matches = |item: &&Rc<Item>| selector.requirements.is_empty() || selector.matches(item.labels());
        chosen.into_iter().flat_map(BTreeMap::values).filter(matches).cloned().map(Lent::from).collect()
    }

    /// Adds or replaces an item, for a test. [`Scheduler::put`](crate::testing::Scheduler::put) also tells the plugin.
    pub fn put(&self, item: impl Into<Item>) {
        self.put_and_notify(item.into(), &|_, _, _| {});
    }

    /// Removes an item if it is there, for a test. [`Scheduler::delete`](crate::testing::Scheduler::delete) also
    /// tells the plugin.
    pub fn delete(&self, namespace: &str, name: &str) {
        self.delete_and_notify(namespace, name, &|_, _, _| {});
    }

    pub(crate) fn put_and_notify(&self, item: Item, notify: Notify) {
        let new = Rc::new(item);
        let mut namespaces = self.namespaces.borrow_mut();
        let old = namespaces.entry(new.namespace.clone()).or_default().insert(new.name.clone(), new.clone());
        drop(namespaces); // The plugin may read the store.
        notify(self, old.as_deref(), Some(&new));
    }

    pub(crate) fn delete_and_notify(&self, namespace: &str, name: &str, notify: Notify) {
        if let Some(old) = self.remove(namespace, name) {
            notify(self, Some(&old), None);
        }
    }

    fn remove(&self, namespace: &str, name: &str) -> Option<Rc<Item>> {
        let mut namespaces = self.namespaces.borrow_mut();
        let items = namespaces.get_mut(namespace)?;
        let old = items.remove(name);
        if items.is_empty() {
            namespaces.remove(namespace);
        }
        old
    }
}

impl PartialEq for Store {
    fn eq(&self, other: &Store) -> bool {
        Rc::ptr_eq(&self.namespaces, &other.namespaces)
    }
}

impl Eq for Store {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Operator, Requirement};

    #[test]
    fn lists_follow_the_changes() {
        let store = Store::default();
        let put = |namespace: &str, name: &str, app| {
            let labels = [("app", app)].into();
            store.put(PodData { namespace: namespace.into(), name: name.into(), labels, ..Default::default() });
        };
        let names = |items: Vec<Lent<Item>>| items.iter().map(|item| item.name()).collect::<String>();
        let web = Selector { requirements: vec![Requirement::new("app", Operator::In, &["web"])] };
        put("y", "c", "web");
        put("x", "b", "db");
        put("x", "a", "web");
        assert_eq!([None, Some("x"), Some("")].map(|namespace| names(store.all(namespace))), ["abc", "ab", ""]);
        assert_eq!([None, Some("x")].map(|namespace| names(store.list(namespace, &web))), ["ac", "a"]);

        put("x", "b", "web");
        store.delete("y", "c");
        store.delete("x", "c");
        assert_eq!(names(store.list(None, &web)), "ab");
        assert!(store.get("y", "c").is_none());
        assert_eq!(store.namespaces.borrow().len(), 1);
    }
}

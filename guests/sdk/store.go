package sdk

// Item is one object of a watched resource.
type Item struct {
	*Object
	// Namespace is empty for a resource that has none.
	Namespace, Name string
	// Pod or Node is set if the object is one.
	Pod  *Pod
	Node *Node
}

// NewItem returns an item for a test. content is the whole object, with its metadata.
func NewItem(content Value) *Item {
	object := newTestObject(nil, content)
	return &Item{Object: &object, Namespace: content.Get("metadata", "namespace").Text(), Name: content.Get("metadata", "name").Text()}
}

// NewPodItem returns an item for a test.
func NewPodItem(pod *Pod) *Item {
	return &Item{Object: &pod.Object, Namespace: pod.Namespace(), Name: pod.Name(), Pod: pod}
}

// Store is the guest's own copy of a resource, from [Cluster.Watch]. Reading it does not leave the guest.
// When a method of the plugin is called, the store is as new as the scheduler's own cache, and it does not change
// during the call. It is still empty in the constructor. A test starts from the zero value.
type Store struct {
	namespaces map[string]*namespaceItems
	handlers   []func(before, after *Item)
}

// namespaceItems are the items of one namespace.
type namespaceItems struct {
	items []*Item
	// positions has each name's index in items.
	positions map[string]int
}

// Get returns an item, or nil.
func (s *Store) Get(namespace, name string) *Item {
	if in := s.namespaces[namespace]; in != nil {
		if position, ok := in.positions[name]; ok {
			return in.items[position]
		}
	}
	return nil
}

// All returns the items of a namespace or, for "", of all, in no order.
func (s *Store) All(namespace string) []*Item { return s.List(namespace, &Selector{}) }

// List returns those of [Store.All] whose labels the selector matches. It looks at each,
// so where that would be done for every pod, keep an index with [Store.OnChange].
func (s *Store) List(namespace string, selector *Selector) (matches []*Item) {
	if namespace != "" {
		return s.namespaces[namespace].appendMatches(nil, selector)
	}
	for _, in := range s.namespaces {
		matches = in.appendMatches(matches, selector)
	}
	return matches
}

func (in *namespaceItems) appendMatches(matches []*Item, selector *Selector) []*Item {
	if in == nil || selector == nil {
		return matches
	}
	if len(selector.Requirements) == 0 { // This spares fetching the labels.
		return append(matches, in.items...)
	}
	for _, item := range in.items {
		if selector.Matches(item.LabelSet()) {
			matches = append(matches, item)
		}
	}
	return matches
}

// OnChange adds a function that learns of each change, just after the store has. before is nil for a new object,
// as it is for all at the start, and after is nil for one that is gone. Changes to one object that come
// close together can arrive as one, even a deletion and a new object of the same name.
// Fetch what you need of before during the call, and of after until it changes.
func (s *Store) OnChange(handler func(before, after *Item)) { s.handlers = append(s.handlers, handler) }

// Put adds or replaces an item, as the scheduler does. It is for a test.
func (s *Store) Put(item *Item) {
	in := s.namespaces[item.Namespace]
	if in == nil {
		if s.namespaces == nil {
			s.namespaces = map[string]*namespaceItems{}
		}
		in = &namespaceItems{positions: map[string]int{}}
		s.namespaces[item.Namespace] = in
	}
	var before *Item
	if position, ok := in.positions[item.Name]; ok {
		before = in.items[position]
		in.items[position] = item
	} else {
		in.positions[item.Name] = len(in.items)
		in.items = append(in.items, item)
	}
	s.notify(before, item)
}

// Delete removes an item if it is there, as the scheduler does. It is for a test.
func (s *Store) Delete(namespace, name string) {
	before := s.Get(namespace, name)
	if before == nil {
		return
	}
	in := s.namespaces[namespace]
	position := in.positions[name]
	last := len(in.items) - 1
	moved := in.items[last]
	in.items[position] = moved
	in.positions[moved.Name] = position
	in.items[last] = nil
	in.items = in.items[:last]
	delete(in.positions, name)
	if last == 0 {
		delete(s.namespaces, namespace)
	}
	s.notify(before, nil)
}

func (s *Store) notify(before, after *Item) {
	for _, handler := range s.handlers {
		handler(before, after)
	}
}

package apiobjects

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

type identity struct{ kind, namespace, name string }

// Builder fills a set. It hands out what the API server leaves to chance and the clock, the same every time.
type Builder struct {
	Set
	random *rand.Rand
	taken  map[identity]bool
	issued int
	// customKinds are those of the definitions so far.
	customKinds map[schema.GroupVersionKind]customKind
}

// NewBuilder returns a builder of an empty set.
func NewBuilder() *Builder {
	return &Builder{random: rand.New(rand.NewPCG(1, 1)), taken: map[identity]bool{}, customKinds: map[schema.GroupVersionKind]customKind{}}
}

// AddNamespace adds a namespace unless there is one of that name.
func (b *Builder) AddNamespace(name string, namespace *v1.Namespace) error {
	if b.taken[identity{kind: "namespace", name: name}] {
		return nil
	}
	namespace.Name = name
	admitNamespace(namespace)
	b.Namespaces = append(b.Namespaces, namespace)
	return b.Identify("namespace", &namespace.ObjectMeta)
}

// Borrow starts a stretch of objects that come and go. The function that it returns frees their names again.
func (b *Builder) Borrow() (free func()) {
	taken := maps.Clone(b.taken)
	return func() { b.taken = taken }
}

// Identify gives an object its UID, version and age and, if it has only a prefix, its name.
func (b *Builder) Identify(kind string, meta metav1.Object) error {
	id := identity{kind, meta.GetNamespace(), meta.GetName()}
	for meta.GetName() == "" && (id.name == "" || b.taken[id]) {
		id.name = meta.GetGenerateName() + b.Suffix()
	}
	if b.taken[id] {
		return fmt.Errorf("there is already a %s named %q; give each a name of its own", strings.ToLower(kind), id.name)
	}
	b.taken[id] = true
	b.issued++
	meta.SetName(id.name)
	meta.SetUID(b.UID())
	meta.SetResourceVersion(fmt.Sprint(b.issued))
	meta.SetCreationTimestamp(metav1.Date(2026, time.January, 1, 0, 0, b.issued, 0, time.UTC))
	return nil
}

// Suffix is like those that Kubernetes appends to generateName.
func (b *Builder) Suffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i := range suffix {
		suffix[i] = alphabet[b.random.IntN(len(alphabet))]
	}
	return string(suffix[:])
}

// UID returns a new one.
func (b *Builder) UID() types.UID {
	high := b.random.Uint64()
	low := b.random.Uint64()
	return types.UID(fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>52, low&(1<<48-1)))
}

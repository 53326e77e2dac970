package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

type identity struct{ kind, namespace, name string }

// identities hands out what the API server leaves to chance and the clock, the same every time.
type identities struct {
	random *rand.Rand
	taken  map[identity]bool
	issued int
}

func newIdentities() *identities {
	return &identities{random: rand.New(rand.NewPCG(1, 1)), taken: map[identity]bool{}}
}

// identify gives an object its UID, version and age and, if it has only a prefix, its name.
func (ids *identities) identify(kind string, meta *metav1.ObjectMeta) error {
	id := identity{kind, meta.Namespace, meta.Name}
	for meta.Name == "" && (id.name == "" || ids.taken[id]) {
		id.name = meta.GenerateName + ids.suffix()
	}
	if ids.taken[id] {
		return fmt.Errorf("there is already a %s named %q; give each a name of its own", strings.ToLower(kind), id.name)
	}
	ids.taken[id] = true
	ids.issued++
	meta.Name, meta.UID, meta.ResourceVersion = id.name, ids.uid(), fmt.Sprint(ids.issued)
	meta.CreationTimestamp = metav1.Date(2026, time.January, 1, 0, 0, ids.issued, 0, time.UTC)
	return nil
}

// suffix is like those that Kubernetes appends to generateName.
func (ids *identities) suffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i := range suffix {
		suffix[i] = alphabet[ids.random.IntN(len(alphabet))]
	}
	return string(suffix[:])
}

func (ids *identities) uid() types.UID {
	a, b := ids.random.Uint64(), ids.random.Uint64()
	return types.UID(fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1)))
}

package results

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// Name is a benchmark's name without "Benchmark" and the "-2" of GOMAXPROCS,
// such as "Cycle/plugin=NodeNumber/workload=basic/nodes=500/arm=wasm".
type Name string

// The keys of the parts of schedbench's names.
const (
	pluginKey   = "plugin"
	workloadKey = "workload"
	nodesKey    = "nodes"
	coresKey    = "cores"
	workersKey  = "workers"
	scanKey     = "scan"
	pointKey    = "point"
	armKey      = "arm"
)

// Get returns the value of the part "/key=value", or "". The parts that schedbench writes are fields of a [Benchmark].
func (n Name) Get(key string) string {
	for _, part := range n.parts() {
		if value, ok := strings.CutPrefix(part, key+"="); ok {
			return value
		}
	}
	return ""
}

// function is the name up to its first slash.
func (n Name) function() string { return string(benchfmt.Name(n).Base()) }

// parts are what follows the function.
func (n Name) parts() []string { return strings.Split(string(n), "/")[1:] }

func joinName(function string, parts []string) Name {
	return Name(strings.Join(append([]string{function}, parts...), "/"))
}

// without returns the name less the parts with the given keys.
func (n Name) without(keys ...string) Name {
	kept := slices.DeleteFunc(n.parts(), func(part string) bool {
		key, _, ok := strings.Cut(part, "=")
		return ok && slices.Contains(keys, key)
	})
	return joinName(n.function(), kept)
}

// with gives a part another value, or adds it at the end. An empty value removes the part.
func (n Name) with(key, value string) Name {
	if value == "" {
		return n.without(key)
	}
	parts := n.parts()
	at := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, key+"=") })
	if at < 0 {
		return n + Name("/"+key+"="+value)
	}
	parts[at] = key + "=" + value
	return joinName(n.function(), parts)
}

// Benchmark is a name with its parts. Equal names give equal Benchmarks.
type Benchmark struct {
	Name Name
	// Function is the name up to its first slash.
	Function string
	// Comparison is zero unless the name is one of schedbench's. It lacks the workload's hash.
	Comparison Key
	// ID is the name without its arm and, in one of schedbench's, without its point. There it is the [Key.ID].
	ID string
	// Variant has the parts of one of schedbench's IDs that are not plugin, workload, nodes or cores, as in "workers=16".
	Variant string
	// Point is an extension point, or "" for the whole pod. Arm is "" if the name has none.
	Point, Arm string
}

// ParseName takes a benchmark's name apart.
func ParseName(name Name) Benchmark {
	b := Benchmark{Name: name, Function: name.function(), Comparison: parseKey(name), Point: name.Get(pointKey), Arm: name.Get(armKey)}
	id := name.without(armKey)
	if b.Ours() {
		id = id.without(pointKey)
		b.Variant = strings.Join(id.without(pluginKey, workloadKey, nodesKey, coresKey).parts(), ", ")
	}
	b.ID = string(id)
	return b
}

// parseKey returns the zero key for a name that is not one of schedbench's.
func parseKey(name Name) Key {
	tier := slices.IndexFunc(tiers, func(info TierInfo) bool { return info.Benchmark == name.function() })
	if tier < 0 {
		return Key{}
	}
	number := func(key string) int {
		value, _ := strconv.Atoi(name.Get(key)) // A part that is missing is 0.
		return value
	}
	k := Key{
		Tier:     tiers[tier].Tier,
		Plugin:   name.Get(pluginKey),
		Workload: name.Get(workloadKey),
		Nodes:    number(nodesKey),
		Workers:  number(workersKey),
		Scan:     number(scanKey),
		Cores:    Cores(number(coresKey)),
	}
	if k.Plugin == "" || k.Workload == "" || k.Nodes < 1 {
		return Key{}
	}
	return k
}

// Ours reports whether the benchmark is of one of schedbench's tiers.
func (b Benchmark) Ours() bool { return b.Comparison.Tier != "" }

// WithArm returns the same benchmark of another arm, or for "" that of all arms.
func (b Benchmark) WithArm(arm string) Benchmark { return ParseName(b.Name.with(armKey, arm)) }

// Whole returns the benchmark of the whole pod, of which this one may be an extension point.
func (b Benchmark) Whole() Benchmark { return ParseName(b.Name.without(pointKey)) }

// Row is one benchmark in one unit. It is the key of a [Series], and of whatever is said about one.
type Row struct {
	Benchmark
	// Unit is as written, such as "ns/op".
	Unit string
}

// NewRow returns the row of a name and a unit.
func NewRow(name Name, unit string) Row { return Row{ParseName(name), unit} }

// GroupOf returns the row of the [Group] that a row belongs to: the same without its arm.
func GroupOf(r Row) Row { return Row{r.WithArm(""), r.Unit} }

// Title names the row to a person, as in "Parse/size=4 ns/op".
func (r Row) Title() string { return string(r.Name) + " " + r.Unit }

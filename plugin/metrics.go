package plugin

import (
	"maps"
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// The scheduler's /metrics reads the plugins' own counters when it is scraped. Scheduling
// a pod touches no Prometheus type, and a scrape never waits for a call into a guest.

var (
	guestInfoDesc = newDesc("guest_info", "The guest that a wasm plugin runs. The value is 1.", "sha256", "interface")
	callsDesc     = newDesc("calls_total", "Calls into the guest, by extension point. An SDK guest filters or scores many nodes in one call.", "extension_point")
	callTimeDesc  = newDesc("call_seconds_total", "Time spent in calls into the guest, by extension point.", "extension_point")
	faultsDesc    = newDesc("faults_total", "Faults of the guest, by cause.", "cause")
	restartsDesc  = newDesc("instance_restarts_total", "Instances of the guest that were started to replace a failed one.")
	backoffDesc   = newDesc("backoff_seconds", "The delay before a guest that keeps failing is restarted. It is 0 for a guest in good health.")
	instancesDesc = newDesc("instances", "Instances of the guest that are alive.")
	memoryDesc    = newDesc("linear_memory_bytes", "Linear memory of all the guest's instances.")
)

func newDesc(name, help string, labels ...string) *metrics.Desc {
	return metrics.NewDesc("scheduler_wasm_"+name, help, append([]string{"profile", "plugin"}, labels...), nil, metrics.ALPHA, "")
}

// collector reports on the plugins that are open.
type collector struct {
	metrics.BaseStableCollector

	mu sync.Mutex
	// profiles has the name of each plugin's profile.
	profiles map[*Plugin]string
}

// openPlugins is registered when the first plugin is made.
var openPlugins = sync.OnceValue(func() *collector {
	c := &collector{profiles: map[*Plugin]string{}}
	legacyregistry.CustomMustRegister(c)
	return c
})

func (c *collector) add(p *Plugin, profile string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.profiles[p] = profile
}

func (c *collector) remove(p *Plugin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.profiles, p)
}

// list returns the open plugins, each with the name of its profile.
func (c *collector) list() map[*Plugin]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.profiles)
}

// DescribeWithStability implements metrics.StableCollector.
func (c *collector) DescribeWithStability(descs chan<- *metrics.Desc) {
	for _, desc := range []*metrics.Desc{guestInfoDesc, callsDesc, callTimeDesc, faultsDesc, restartsDesc, backoffDesc, instancesDesc, memoryDesc} {
		descs <- desc
	}
}

// series is a metric with the values of its labels.
type series struct {
	desc   *metrics.Desc
	kind   metrics.ValueType
	labels [4]string
	// labelCount is how many of labels are used.
	labelCount int
}

// CollectWithStability implements metrics.StableCollector.
func (c *collector) CollectWithStability(out chan<- metrics.Metric) {
	for s, value := range c.read() {
		out <- metrics.NewLazyConstMetric(s.desc, s.kind, value, s.labels[:s.labelCount]...)
	}
}

// read adds up plugins with the same name and profile, which a process with two schedulers can have.
func (c *collector) read() map[series]float64 {
	values := map[series]float64{}
	for p, profile := range c.list() {
		add := func(desc *metrics.Desc, kind metrics.ValueType, value float64, labels ...string) {
			s := series{desc: desc, kind: kind, labels: [4]string{profile, p.name}}
			s.labelCount = 2 + copy(s.labels[2:], labels)
			values[s] += value
		}
		add(guestInfoDesc, metrics.GaugeValue, 1, p.info.SHA256, p.info.Interface)
		for _, call := range p.Calls() {
			add(callsDesc, metrics.CounterValue, float64(call.Count), call.Point)
			add(callTimeDesc, metrics.CounterValue, call.Time.Seconds(), call.Point)
		}
		for cause := range sandbox.NumCauses {
			add(faultsDesc, metrics.CounterValue, float64(p.module.FaultsByCause[cause].Load()), cause.String())
		}
		add(restartsDesc, metrics.CounterValue, float64(p.guest.Totals().Restarts.Load()))
		add(backoffDesc, metrics.GaugeValue, p.guest.Backoff().Delay().Seconds())
		add(instancesDesc, metrics.GaugeValue, float64(p.module.Instances.Load()))
		add(memoryDesc, metrics.GaugeValue, float64(p.module.LinearMemory.Load()))
	}
	return values
}

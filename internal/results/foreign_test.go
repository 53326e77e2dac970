package results

import (
	"strings"
	"testing"
)

func TestDirectionOfAUnit(t *testing.T) {
	type answer struct{ higher, assumed bool }
	for want, units := range map[answer]string{
		{higher: true}: `pods/s MB/s B/s ops/sec ops/second Ops/Sec msgs/min req/ms items/µs rows/hour ops_per_sec pods-per-second
			podsPerSecond req/s/core ops/cpu-sec QPS p50-rps IOPS Mbps Gbit/s GFLOPS throughput
			SchedulingThroughput/Average SchedulingThroughput/Perc99`,
		{}: `ns/op sec/op ms/op B/op allocs/op guest-growth-B/op p99-ms p99_ns ms-p99 seconds MiB bytes/node cycles/op ns/B p99-latency
			runtime_seconds SchedulingDuration/Duration heap_memory_usage/Max memory_growth_rate/GrowthRate
			scheduler_scheduling_attempt_duration_ms/Average scheduler_pod_scheduling_sli_duration_ms/Perc50`,
		{assumed: true}: `hits hits/op score ratio % items/shard steps errors/s failed-reqs/sec gc-ms/s`,
	} {
		for unit := range strings.FieldsSeq(units) {
			s := NewSeries(NewRow("A", unit))
			if (answer{s.HigherIsBetter, s.DirectionAssumed}) != want {
				t.Errorf("%s: higher is better: %t, assumed: %t; want %+v", unit, s.HigherIsBetter, s.DirectionAssumed, want)
			}
		}
	}
}

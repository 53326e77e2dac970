package results

import (
	"regexp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
)

const (
	timeWords = `ns|us|µs|μs|ms|s|(nano|micro|milli|n|u|m)?sec(ond)?s?|min(ute)?s?|h|hr|hours?`
	sizeWords = `[kmgt]?i?b|bytes?`
)

// foreignUnits gives the direction of units that other programs write. The
// patterns match a unit's words as [unitWords] writes them, and the first that
// matches decides. A unit that none matches is assumed to be a cost.
var foreignUnits = []struct {
	pattern         *regexp.Regexp
	higher, assumed bool
}{
	// scheduler_perf writes METRIC/STATISTIC: SchedulingThroughput/Average,
	// scheduler_scheduling_attempt_duration_ms/Perc99, memory_growth_rate/GrowthRate.
	{pattern: regexp.MustCompile(` (throughput|bandwidth) `), higher: true},
	{pattern: regexp.MustCompile(` (duration|latency|runtime|memory usage|memory growth) `)},
	// A rate of something unwanted: errors/s, gc-ms/sec.
	{pattern: regexp.MustCompile(` (err(or)?s?|fail(s|ed|ures?)?|timeouts?|retries|drop(s|ped)|miss(es)?|faults?|growth|gcs?|` +
		timeWords + `) (.* )?per (` + timeWords + `) `), assumed: true},
	// A rate: ops/sec, MB/s, pods_per_second, req/cpu-sec, req/s/core, QPS.
	{pattern: regexp.MustCompile(` per (cpu |core |wall )?(` + timeWords + `) `), higher: true},
	{pattern: regexp.MustCompile(` ([kmg]?(qps|rps|tps|pps|iops)|eps|fps|[qrt]pm|[kmg]?bps|[kmgt]?flops|[kmg]?hz) $`), higher: true},
	// A time, a size or allocations, in all or for each of something: p99-ms, B/node, allocs/op.
	{pattern: regexp.MustCompile(` (` + timeWords + `|` + sizeWords + `|allocs|cycles|instructions)( per .*| p\d+)? $`)},
}

var (
	camelHump = regexp.MustCompile(`([a-z]{2})([A-Z])`)
	nonWord   = regexp.MustCompile(`[^\pL\pN]+`)
)

// unitWords writes a unit as lower-case words with a space on each side, and
// "/" as "per": both "podsPerSec" and "pods/sec" give " pods per sec ".
func unitWords(unit string) string {
	unit = strings.ReplaceAll(camelHump.ReplaceAllString(unit, "$1 $2"), "/", " per ")
	return nonWord.ReplaceAllString(" "+strings.ToLower(unit)+" ", " ")
}

// foreignMetric is what the name of another program's unit tells of it. A unit that is not known to be a count is taken for a time.
func foreignMetric(unit string) Metric {
	m := Metric{Unit: unit, Label: unit, Short: unit, directionAssumed: true}
	words := unitWords(unit)
	for _, u := range foreignUnits {
		if u.pattern.MatchString(words) {
			m.HigherIsBetter = u.higher
			m.directionAssumed = u.assumed
			break
		}
	}
	numerator, denominator, _ := strings.Cut(unit, "/")
	// Of "p99-ns" or "heap-B", the last word says what is measured.
	measured := numerator[strings.LastIndex(numerator, "-")+1:]
	switch measured {
	case "ns":
		m.Kind = human.Nanoseconds
	case "B":
		m.Kind = human.Bytes
	}
	isRate := slices.Contains([]string{"s", "sec", "ms", "ns"}, denominator)
	m.Count = slices.Contains([]string{"B", "bytes", "allocs"}, measured) && !isRate
	return m
}

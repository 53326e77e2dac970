package hook

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// LogOf returns what a benchmark has logged so far. The testing package has no way to that,
// and scheduler_perf no other way to say why it gave up.
func LogOf(b *testing.B) (string, error) {
	output, err := privateField[[]byte](b, "output")
	return string(output), err
}

// Failure is why scheduler_perf gave up.
type Failure struct {
	Message string
	// Operation is the index of the workload's operation that failed, if InOperation is set.
	Operation   int
	InOperation bool
}

var (
	// logEntry starts each message in a test's log.
	logEntry = regexp.MustCompile(`(?m)^\s+\w+\.go:\d+: `)
	// fatalPrefix is what ktesting puts before the message of a failure, which it may wrap in angle brackets.
	fatalPrefix     = regexp.MustCompile(`^.*?ERROR: (?:< )?(?:[IEW]\d{4} [\d:.]+\] )?`)
	failedOperation = regexp.MustCompile(`^Error running workload .*?: op (\d+): `)
)

// FailureIn finds the cause in a failed benchmark's log: its first fatal entry, or else its last.
func FailureIn(log string) Failure {
	entries := logEntry.Split(log, -1)
	entry := entries[len(entries)-1]
	for _, candidate := range entries {
		if strings.Contains(candidate, "FATAL ERROR:") {
			entry = candidate
			break
		}
	}
	line := strings.Join(strings.Fields(entry), " ")
	message := fatalPrefix.ReplaceAllString(strings.TrimSuffix(line, " >"), "")
	match := failedOperation.FindStringSubmatch(message)
	if match == nil {
		return Failure{Message: message}
	}
	index, _ := strconv.Atoi(match[1])
	return Failure{Message: message[len(match[0]):], Operation: index, InOperation: true}
}

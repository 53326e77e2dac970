package sandbox_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// logTo returns a context whose logger writes klog's usual text.
func logTo(t *testing.T, log *strings.Builder) context.Context {
	return klog.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(log), textlogger.Verbosity(4))))
}

func TestAGuestThatLogsInALoopIsCapped(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for a guest that hangs")
	}
	data, printIt := printing(strings.Repeat("x", 1000))
	keys := make([]string, 200)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	for name, logOnce := range map[string]func(context.Context, *guest){
		"empty lines": func(ctx context.Context, g *guest) { g.module.Log(ctx, 0, "", nil) },
		"long errors": func(ctx context.Context, g *guest) { g.module.Log(ctx, 2, strings.Repeat("x", 1<<15), nil) },
		"many keys":   func(ctx context.Context, g *guest) { g.module.Log(ctx, 1, "", keys) },
		"printing":    func(_ context.Context, g *guest) { _, _ = g.run(0) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			ctx := logTo(t, &log)
			g := newGuest(load(ctx, t, sandbox.Config{}, assemble(data, printIt)), nil)
			check(t, g.Start())
			for range 15 {
				for range 2000 {
					logOnce(ctx, g)
				}
				time.Sleep(time.Second)
			}
			// The burst of 1 MiB, and 64 KiB a second.
			if size := log.Len(); size < 1<<20 || size > 2<<20 {
				t.Errorf("%s: 15 seconds made %d bytes of log", name, size)
			}
			if notices := strings.Count(log.String(), "Dropping lines of a guest that logs too much"); notices < 1 || notices > 2 {
				t.Errorf("%s: the log says %d times that it drops lines", name, notices)
			}
			g.module.Log(ctx, 1, "later", []string{"odd"})
			if !strings.HasSuffix(log.String(), `"later" plugin="Guest" severity="warning" odd="(MISSING)"`+"\n") {
				t.Errorf("%s: after a pause the log ends with %q", name, log.String()[log.Len()-200:])
			}
		})
	}
}

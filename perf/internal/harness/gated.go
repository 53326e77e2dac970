package harness

import (
	"context"

	"github.com/schedbench/schedbench/perf/internal/plan"
)

// runForGate acts as `schedbench run` for the gate.
func runForGate(ctx context.Context, flags []string) error {
	o, err := plan.GatedRequest(catalog.Added, flags)
	if err == nil {
		_, err = Run(ctx, o)
	}
	return err
}

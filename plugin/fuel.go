package plugin

import "context"

type meterKey struct{}

// WithFuelMeter returns a context with which [New] and [Factory] load a guest so that [Plugin.Fuel] counts
// what it executes. It is for measuring, not for a real scheduler: the guest is several times slower,
// has no time limit, gets the same random bytes in every run, and has clocks that go by its fuel.
func WithFuelMeter(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, true)
}

// Fuel returns the units that the guest has burnt, in all calls: one for each instruction, and one more for
// each 4 bytes that an instruction copies or fills. It is 0 unless the guest was loaded [WithFuelMeter].
func (p *Plugin) Fuel() uint64 { return p.module.Fuel.Load() }

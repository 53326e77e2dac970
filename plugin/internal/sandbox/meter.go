package sandbox

import (
	"math/rand/v2"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// This file cuts a metered guest off from the machine. What a guest executes depends on its
// random bytes, which seed its maps, and on its clocks, which pace its collector. So
// the bytes are the same in every run, and the clocks are driven by the fuel that it burns.

// fuelPerNanosecond is about what a guest burns on a server's core.
const fuelPerNanosecond = 4

// meter is a metered instance's fuel and clock.
type meter struct {
	// global is the export that has the fuel. It is nil until the instance exists.
	global api.Global
	// counted is the fuel that has reached the module's counter.
	counted uint64
	// slept adds up the sleeps, which take no real time.
	slept int64
}

func (m *meter) burnt() uint64 {
	if m.global == nil {
		return 0
	}
	return m.global.Get()
}

// take returns the fuel that was burnt since it was last called.
func (m *meter) take() uint64 {
	before := m.counted
	m.counted = m.burnt()
	return m.counted - before
}

// nanotime is never 0, which Go's runtime takes for a broken clock.
func (m *meter) nanotime() int64 { return 1 + int64(m.burnt()/fuelPerNanosecond) + m.slept }

// isolate returns settings with the meter's clocks and random bytes.
func (m *meter) isolate(settings wazero.ModuleConfig) wazero.ModuleConfig {
	began := time.Now().Unix()
	walltime := func() (seconds int64, nanoseconds int32) {
		now := time.Unix(began, m.nanotime())
		return now.Unix(), int32(now.Nanosecond())
	}
	return settings.WithNanotime(m.nanotime, 1).WithWalltime(walltime, 1).
		WithNanosleep(func(ns int64) { m.slept += ns }).WithRandSource(rand.NewChaCha8([32]byte{}))
}

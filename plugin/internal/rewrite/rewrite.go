// Package rewrite changes a guest's code before package sandbox compiles it. The
// guest's results stay the same, though a trap may come a few instructions sooner.
// [Module] makes these changes:
//
//   - Tables get a maximum size, so that they cannot take the host's memory.
//   - The jumps that Go's compiler sends through a table become direct, which is faster (jumps.go).
//   - Go's comparison of strings takes eight bytes at a time (compare.go).
//   - One bounds check serves many accesses (checks.go), and short copies and fills need no call (bulk.go).
//   - The code counts fuel, so that it can be stopped (fuel.go).
//   - Or it meters the fuel that it burns, so that that can be reported (meter.go).
package rewrite

import (
	"fmt"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// Options choose the rewrites.
type Options struct {
	// CountFuel makes the module call the import [RefuelName] every so often while it runs.
	CountFuel bool
	// Meter, which takes the place of CountFuel, gives the module the export [MeterName].
	Meter bool
	// MaxTableEntries limits the sum of the sizes of the module's tables.
	MaxTableEntries uint32
}

// Module returns the rewritten module. The same input always gives the same
// output, so the compilation cache works as it does for the original.
func Module(binary []byte, options Options) ([]byte, error) {
	m, err := wasmbin.Decode(binary)
	if err != nil {
		return nil, err
	}
	for _, entry := range m.Imports {
		if entry.Module == HostModule {
			return nil, fmt.Errorf("it imports %q from %q, which is reserved for the host", entry.Name, entry.Module)
		}
	}
	if err := limitTables(m, options.MaxTableEntries); err != nil {
		return nil, err
	}
	compareByWords(m)
	if options.Meter {
		err = makeMetered(m)
	} else {
		err = makeFast(m, options.CountFuel)
	}
	if err != nil {
		return nil, err
	}
	return m.Encode(), nil
}

// makeMetered keeps closer to the guest's own instructions, so that its fuel stays
// comparable with stored figures. A probe would count as work, too.
func makeMetered(m *wasmbin.Module) error {
	if _, err := makeJumpsDirect(m, false); err != nil {
		return err
	}
	return meter(m)
}

func makeFast(m *wasmbin.Module, withFuel bool) error {
	isGo, err := makeJumpsDirect(m, true)
	if err != nil {
		return err
	}
	if err := shareChecks(m, isGo); err != nil {
		return err
	}
	if withFuel {
		return countFuel(m)
	}
	return nil
}

// limitTables shares the entries that the tables do not start with equally among
// them. wazero limits only linear memory, and one table.grow can ask for 32 GiB.
func limitTables(m *wasmbin.Module, limit uint32) error {
	var initial uint64
	for _, t := range m.Tables {
		initial += uint64(t.Min)
	}
	if initial > uint64(limit) {
		return fmt.Errorf("its tables start with %d entries, and the limit is %d", initial, limit)
	}
	for i, t := range m.Tables {
		if most := t.Min + (limit-uint32(initial))/uint32(len(m.Tables)); t.Max == nil || *t.Max > most {
			m.Tables[i].Max = &most
		}
	}
	return nil
}

// eachFunction calls visit with the index in m.Functions and the code of each function. The code lasts until visit returns.
func eachFunction(m *wasmbin.Module, visit func(i int, code []wasmbin.Instruction)) (err error) {
	var code []wasmbin.Instruction
	for i := range m.Functions {
		if code, err = m.Instructions(code[:0], i); err != nil {
			return err
		}
		visit(i, code)
	}
	return nil
}

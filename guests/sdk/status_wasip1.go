package sdk

import "slices"

// madeStatuses are some that NewStatus has returned. A plugin rejects most nodes for
// the same few reasons, and to find one again costs a fraction of allocating it.
var madeStatuses [64]*Status

func newStatus(code Code, reasons []string) *Status {
	place := uint(code)
	for _, reason := range reasons {
		place += uint(len(reason))
	}
	made := &madeStatuses[place%uint(len(madeStatuses))]
	if s := *made; s == nil || s.code != code || !slices.Equal(s.reasons, reasons) {
		*made = &Status{code: code, reasons: append([]string(nil), reasons...)} // With a copy, the caller's list can stay on its stack.
	}
	return *made
}

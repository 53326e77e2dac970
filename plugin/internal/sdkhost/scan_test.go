package sdkhost

import (
	"testing"

	fwk "k8s.io/kube-scheduler/framework"
)

// scan marks the blocks that workers would read of every step-th node in a range, and has the predictor observe that.
func scan(p *scanPredictor, t *table, start, length, step int) {
	e := t.nextEpoch()
	for i := 0; i < length; i += step {
		position := (start + i) % len(t.rows)
		if b := &t.blocks[position/blockSize]; b.state.Swap(e.read()) != e.read() {
			b.firstRead.Store(int32(position))
		}
	}
	p.observe(t)
}

func TestRegularScansArePredicted(t *testing.T) {
	for _, c := range []struct{ nodes, stride, length int }{{10, 0, 10}, {100, 0, 100}, {500, 287, 300}, {500, 0, 60}, {5000, 625, 1120}, {5003, 500, 520}} {
		p, table := &scanPredictor{}, newTable(make([]fwk.NodeInfo, c.nodes))
		for cycle := range 50 {
			start := cycle * c.stride % c.nodes
			if first, length, ok := p.next(c.nodes); cycle >= 3 {
				lead := (start + c.nodes - first*blockSize) % c.nodes
				if covered := length >= min(lead+c.length, c.nodes); !ok || !covered || length > c.length+4*blockSize {
					t.Fatalf("%+v: the scan from %d got a window of %d from %d (%t)", c, start, length, first*blockSize, ok)
				}
			}
			scan(p, table, start, c.length, 1)
		}
	}
}

func TestScansOfMixedPodsAreCovered(t *testing.T) {
	const nodes = 5000
	p, table, start := &scanPredictor{}, newTable(make([]fwk.NodeInfo, nodes)), 0
	for cycle := range 50 {
		// One pod in four tolerates the nodes that the others must pass over.
		length := []int{500, 625, 625, 625}[cycle%4]
		first, window, ok := p.next(nodes)
		if lead := (start + nodes - first*blockSize) % nodes; cycle >= 4 && (!ok || window < lead+length || window > 800) {
			t.Fatalf("the scan of %d from %d got a window of %d from %d (%t)", length, start, window, first*blockSize, ok)
		}
		scan(p, table, start, length, 1)
		start = (start + length) % nodes
	}
}

func TestIrregularScansAreNotPredicted(t *testing.T) {
	for name, nth := range map[string]func(cycle int) (start, length, step int){
		"short, as for nominated pods":   func(cycle int) (int, int, int) { return cycle, 2, 1 },
		"long and short, as in batching": func(cycle int) (int, int, int) { return 0, []int{500, 1}[cycle%2], 1 },
		"from changing starts":           func(cycle int) (int, int, int) { return 1100 + 400*cycle*(cycle+4), 500, 1 },
		"of a few scattered nodes":       func(int) (int, int, int) { return 0, 5000, 500 },
	} {
		p, table := &scanPredictor{}, newTable(make([]fwk.NodeInfo, 5000))
		for cycle := range 20 {
			start, length, step := nth(cycle)
			scan(p, table, start, length, step)
			if _, _, ok := p.next(5000); ok {
				t.Errorf("scans that are %s were predicted after cycle %d", name, cycle)
			}
		}
	}
}

package sdkhost

import "slices"

// The scheduler filters nodes in the snapshot's order until enough are feasible,
// and the next pod's scan starts where that one ended. It tells a plugin neither
// end. This file predicts the next scan from the blocks that workers read in the
// last ones. A wrong prediction costs time, and never changes an answer.

const (
	// shortScan is the most nodes that a cycle asks about if the pod has a nominated
	// node, or a hint from opportunistic batching.
	shortScan = 2
	// startMargin is how many nodes a scan can start before the predicted one and still be covered.
	startMargin = blockSize / 2
	// recentStrides is enough to have seen the usual kinds of pod, whose scans differ in length.
	recentStrides = 8
)

// scanPredictor is what the host remembers of recent scans. Positions and lengths are in nodes.
type scanPredictor struct {
	// longScans counts the latest scans, in a row, that were not short.
	longScans int
	// start is where the latest long scan began. strides is a ring of how far each was from the one before.
	start   int
	strides [recentStrides]int
	// lengths are those of the last two long scans.
	lengths [2]int
	// dense is unset if earlier filters rejected most nodes, so that the few blocks read lay far apart.
	dense bool
}

// expectsLongScan reports whether the next cycle is likely to ask about many nodes.
// One long scan is no sign of that: under batching, many short ones follow it.
func (p *scanPredictor) expectsLongScan() bool { return p.longScans >= 2 }

// length returns the expected length of a long scan. It is the shorter of two, because workers that
// wait for a window have each taken a further stretch of nodes by then, which lengthens that scan.
func (p *scanPredictor) length() int { return min(p.lengths[0], p.lengths[1]) }

// next returns the first block and the length of a window that should cover the
// next scan of so many nodes. ok is false if recent scans were too irregular to tell.
func (p *scanPredictor) next(nodes int) (firstBlock, length int, ok bool) {
	if !p.expectsLongScan() || !p.dense || nodes == 0 {
		return 0, 0, false
	}
	strides := p.strides[:min(p.longScans-1, recentStrides)]
	least, most := slices.Min(strides), slices.Max(strides)
	if most-least > p.length()/2 || most > 2*p.length() {
		// With no idea of the start, covering the other half too costs less than keeping the workers waiting.
		return 0, nodes, 2*p.length() >= nodes
	}
	// A stride is the number of nodes that the scan before it got through.
	from := (p.start + least + nodes - startMargin) % nodes
	return from / blockSize, from%blockSize + startMargin + most - least + max(most+blockSize, p.length()), true
}

// observe takes note of the scan that the table's latest cycle made.
func (p *scanPredictor) observe(t *table) {
	read, first, span := t.blocksRead()
	if read <= shortScan && read < len(t.blocks) || read == 0 {
		p.longScans = 0
		return
	}
	nodes, start := len(t.rows), int(t.blocks[first].firstRead.Load())
	if p.longScans > 0 {
		p.strides[(p.longScans-1)%recentStrides] = (start + nodes - p.start%nodes) % nodes
	}
	p.longScans++
	p.start, p.dense = start, 2*read >= span
	p.lengths = [2]int{min(span, 2*read) * blockSize, p.lengths[0]}
}

// blocksRead returns how many blocks workers have read in the latest cycle, and the
// shortest range that holds them all. The range may wrap around the table's end.
func (t *table) blocksRead() (read, first, span int) {
	var lowest, previous, longestGap int
	for i := range t.blocks {
		if t.blocks[i].state.Load() != t.epoch.read() {
			continue
		}
		if read == 0 {
			lowest = i
		} else if gap := i - previous - 1; gap > longestGap {
			first, longestGap = i, gap
		}
		read, previous = read+1, i
	}
	if gap := lowest + len(t.blocks) - previous - 1; gap >= longestGap {
		first, longestGap = lowest, gap
	}
	return read, first, len(t.blocks) - longestGap
}

package arm

func (g Guests) fuel() (burnt uint64) {
	for _, p := range g {
		burnt += p.Fuel()
	}
	return burnt
}

// Burnt returns the fuel that metered guests have burnt since a reading.
func (g Guests) Burnt(since Reading) uint64 { return g.fuel() - since.fuel }

// FuelPerPod divides [Guests.Burnt] among pods. As with time, the garbage that is
// left is charged its share of a collection, for which the guests collect.
func (g Guests) FuelPerPod(since Reading, pods int) float64 {
	burnt := float64(g.Burnt(since))
	var collected collections
	for i, p := range g {
		collected.add(since.heaps[i], collect(p))
	}
	return (burnt + collected.owedFuel) / float64(pods)
}

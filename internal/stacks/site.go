package stacks

import (
	"cmp"
	"math"
	"slices"
)

// Site is a function's share of a profile, per pod.
type Site struct {
	Function string
	// Self is the cost in the function itself, and Total includes what it calls.
	Self, Total float64
	// Objects is how many allocations the function makes itself.
	Objects float64
}

// Sum is the whole profile as one site.
func (p *Profile) Sum() Site {
	var sum Site
	for _, s := range p.stacks {
		sum.Self += s.cost
		sum.Objects += s.objects
	}
	sum.Total = sum.Self
	return sum
}

// Top returns up to n functions, the one that costs most by itself first.
func (p *Profile) Top(n int) []Site { return Difference(p, &Profile{}, n) }

// Difference returns up to n functions with their cost in p less that in base,
// the largest change either way first.
func Difference(p, base *Profile, n int) []Site {
	byName := map[string]*Site{}
	sides := []struct {
		stacks []stack
		sign   float64
	}{{p.stacks, 1}, {base.stacks, -1}}
	for _, side := range sides {
		for _, s := range side.stacks {
			leaf := s.frames[0]
			if byName[leaf] == nil {
				byName[leaf] = &Site{Function: leaf}
			}
			byName[leaf].Self += side.sign * s.cost
			byName[leaf].Objects += side.sign * s.objects
		}
	}
	var sites []Site
	for _, site := range byName {
		site.Self = denoise(site.Self)
		if site.Self != 0 {
			sites = append(sites, *site)
		}
	}
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Self), math.Abs(a.Self)), cmp.Compare(a.Function, b.Function))
	})
	sites = sites[:min(n, len(sites))]
	for i := range sites {
		site := &sites[i]
		for _, side := range sides {
			for _, s := range side.stacks {
				// A stack counts once, however often a recursive function is on it.
				if slices.Contains(s.frames, site.Function) {
					site.Total += side.sign * s.cost
				}
			}
		}
		site.Total = denoise(site.Total)
		site.Objects = denoise(site.Objects)
	}
	return sites
}

// Minus is the difference of two sums.
func (s Site) Minus(base Site) Site {
	return Site{s.Function, denoise(s.Self - base.Self), denoise(s.Total - base.Total), denoise(s.Objects - base.Objects)}
}

// denoise removes what rounding leaves of the difference of equal sums.
func denoise(v float64) float64 { return math.Round(v*1e6) / 1e6 }

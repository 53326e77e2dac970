package page

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/schedbench/schedbench/reports/internal/figure"
)

// linked is a figure with the id by which a link reaches it.
type linked struct {
	figure.Figure
	ID string
}

// ids counts how often each id has been asked for on a page.
type ids map[string]int

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// link gives each figure an id of its part's and its title. That stays the same from run to run, so a link still holds when the report is replaced.
func (used ids) link(part string, figures []figure.Figure) (all []linked) {
	for _, f := range figures {
		id := part + "." + strings.Trim(notInID.ReplaceAllString(strings.ToLower(f.Title), "-"), "-")
		used[id]++
		if used[id] > 1 {
			id = fmt.Sprintf("%s.%d", id, used[id])
		}
		all = append(all, linked{f, id})
	}
	return all
}

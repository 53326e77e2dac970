package yamlfile

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxListed is how many valid names an error lists.
const maxListed = 24

// Nearest returns the candidate that name is most likely a slip for, or "" if
// none is close.
func Nearest(name string, candidates []string) string {
	name = normalize(name)
	best := ""
	bestDistance := 0
	for _, candidate := range candidates {
		c := normalize(candidate)
		shorter := min(len(name), len(c))
		longer := max(len(name), len(c))
		if longer > 8*shorter {
			continue
		}
		distance := levenshtein.ComputeDistance(name, c)
		partOf := shorter >= 3 && (strings.Contains(name, c) || strings.Contains(c, name))
		near := distance <= max(2, longer/3) && distance < shorter
		if (near || partOf) && (best == "" || distance < bestDistance) {
			best = candidate
			bestDistance = distance
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func normalize(name string) string { return separators.Replace(strings.ToLower(name)) }

// Unknown returns the error for a name that is not among the candidates, such
// as `unknown key "node"; did you mean "nodes"?`. When none is close it lists them.
func Unknown(kind, name string, candidates []string) error {
	hint := ""
	if nearest := Nearest(name, candidates); nearest != "" {
		hint = fmt.Sprintf("; did you mean %q?", nearest)
	} else if len(candidates) > 0 && len(candidates) <= maxListed {
		hint = "; the choices are " + strings.Join(candidates, ", ")
	}
	return fmt.Errorf("unknown %s %.80q%s", kind, name, hint)
}

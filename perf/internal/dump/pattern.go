package dump

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// patterns are the values of a flag, in which * stands for any text.
type patterns []pattern

type pattern struct {
	text string
	*regexp.Regexp
}

func compilePatterns(flag, example string, texts []string) (all patterns, err error) {
	for _, text := range texts {
		if text == "" {
			return nil, fmt.Errorf("%s is empty; give %s", flag, example)
		}
		compiled, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*") + "$")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		all = append(all, pattern{text, compiled})
	}
	return all, nil
}

func (all patterns) match(text string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.MatchString(text) })
}

// notes say what each pattern has kept of the candidates, which are each a noun such as "key".
func (all patterns) notes(flag, noun string, candidates []string) (notes []string) {
	for _, p := range all {
		kept := slices.DeleteFunc(slices.Clone(candidates), func(text string) bool { return !p.MatchString(text) })
		if len(kept) == 0 {
			notes = append(notes, fmt.Sprintf("%s %s matches no %s", flag, p.text, noun))
		} else {
			notes = append(notes, fmt.Sprintf("%s %s keeps the values of %s", flag, p.text, strings.Join(kept, ", ")))
		}
	}
	return notes
}

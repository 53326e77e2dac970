// Package shell writes commands for people to paste into a shell.
package shell

import (
	"regexp"
	"strconv"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

// Line quotes a command for a POSIX shell, on one line of printable text.
func Line(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		switch {
		case plainWord.MatchString(word):
			words[i] = word
		case strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }):
			// Go's escapes are those of $'…' too.
			quoted := strconv.Quote(word)
			words[i] = "$'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
		default:
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

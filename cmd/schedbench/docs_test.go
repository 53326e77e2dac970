package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/cmd/schedbench/internal/commandline"
)

const repository = "../.."

var (
	shellFence  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	inlineCode  = regexp.MustCompile("`((?:schedbench|make) [^`\n]+)`")
	ourCommand  = regexp.MustCompile(`^\s*(make|(\S*/)?schedbench) \S`)
	makeTarget  = regexp.MustCompile(`(?m)^([a-z-]+):.*##`)
	codeSpan    = regexp.MustCompile("`[^`\n]+`")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func manual(t *testing.T) []string {
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("no docs: %v", err)
	}
	return append(pages, filepath.Join(repository, "README.md"))
}

// checkLine holds a shell line against the real command line and the Makefile,
// and reports whether it is one of theirs. A mention in a sentence need not be complete.
func checkLine(t *testing.T, where, line string, complete bool) bool {
	t.Helper()
	line, _, _ = strings.Cut(line, " # ")
	if !ourCommand.MatchString(line) {
		return false
	}
	// It stops at a pipe or a redirection.
	switch words, err := shellwords.Parse(line); {
	case err != nil:
		t.Errorf("%s: %s: %v", where, line, err)
	case words[0] == "make":
		checkMake(t, where, words[1:])
	default:
		cmd, args, err := commandline.NewRoot(io.Discard, io.Discard).Find(words[1:])
		if err == nil {
			cmd.InitDefaultHelpFlag()
			if !complete && len(args) > 0 && strings.HasPrefix(args[len(args)-1], "--") {
				args = append(args, "1")
			}
			err = cmd.ParseFlags(args)
		}
		if err == nil && complete {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: %s: %v", where, line, err)
		}
	}
	return true
}

func checkMake(t *testing.T, where string, words []string) {
	t.Helper()
	makefile := read(t, filepath.Join(repository, "Makefile"))
	if !slices.ContainsFunc(makeTarget.FindAllStringSubmatch(makefile, -1), func(m []string) bool { return m[1] == words[0] }) {
		t.Errorf("%s: the Makefile has no target %s", where, words[0])
	}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if !strings.Contains(makefile, "$("+name+")") {
			t.Errorf("%s: the Makefile does not use %s", where, name)
		}
		if name == "ARGS" {
			checkLine(t, where, "schedbench "+strings.Replace(words[0], "bench", "run", 1)+" "+value, false)
		}
	}
}

func TestCommandsInTheManualExist(t *testing.T) {
	checked := 0
	for _, page := range manual(t) {
		text := read(t, page)
		for _, fence := range shellFence.FindAllStringSubmatch(text, -1) {
			for line := range strings.Lines(strings.ReplaceAll(fence[1], "\\\n", "")) {
				if checkLine(t, page, line, true) {
					checked++
				}
			}
		}
		for _, mention := range inlineCode.FindAllStringSubmatch(text, -1) {
			checkLine(t, page, mention[1], false)
		}
	}
	if checked < 20 {
		t.Errorf("found only %d commands; has the manual's markup changed?", checked)
	}
}

// anchors lists those that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for _, page := range append(manual(t), filepath.Join(repository, "CHANGELOG.md")) {
		// A call of a generic function looks like a link.
		prose := codeSpan.ReplaceAllString(read(t, page), "code")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor := match[2]; anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestEveryCommandHasAWorkingExampleAndDocumentedFlags(t *testing.T) {
	var text string
	for _, page := range manual(t) {
		text += read(t, page)
	}
	root := commandline.NewRoot(io.Discard, io.Discard)
	for _, cmd := range append(root.Commands(), root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			checkLine(t, cmd.CommandPath()+" --help", line, true)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(text, "--"+flag.Name) {
				t.Errorf("the manual does not mention %s --%s", cmd.CommandPath(), flag.Name)
			}
		})
	}
}

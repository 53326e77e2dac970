package imported

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readFile(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// store imports [mixed] at that size.
func store(dir string, nodes int) error {
	c := mixed().Scaled(nodes)
	c.Pending = []Pod{{Namespace: "shop", Name: "new"}}
	return Folder{Dir: dir}.Store(c, c)
}

func names(t *testing.T, dir string) (all []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return all
}

func TestImportingAgainLosesNoEdit(t *testing.T) {
	for _, name := range ownFiles {
		dir := t.TempDir()
		if err := store(dir, 4); err != nil {
			t.Fatal(err)
		}
		edited := readFile(t, dir, name) + "\n"
		writeFile(t, dir, name, edited)
		writeFile(t, dir, "README.md", "ours")
		before := fmt.Sprint(names(t, dir))
		if err := store(dir, 8); !strings.Contains(fmt.Sprint(err), name+" has been edited") || readFile(t, dir, name) != edited || fmt.Sprint(names(t, dir)) != before {
			t.Errorf("%s: got the error %v, and the files %v", name, err, names(t, dir))
		}
		// The error's advice works.
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(dir, "mine")); err != nil {
			t.Fatal(err)
		}
		if err := store(dir, 8); err != nil || readFile(t, dir, "mine") != edited || readFile(t, dir, "README.md") != "ours" {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestAKilledImportDoesNotBlockTheNext(t *testing.T) {
	whole := t.TempDir()
	if err := store(whole, 4); err != nil {
		t.Fatal(err)
	}
	// The files get their names in this order.
	order := []string{sumsFile, objectFile, podFile, ConfigFile, File}
	for arrived := range order {
		dir := t.TempDir()
		for i, name := range order {
			content := readFile(t, whole, name)
			if i >= arrived {
				name = "." + name + "123"
			}
			writeFile(t, dir, name, content)
		}
		if err := store(dir, 8); err != nil || !slices.Equal(names(t, dir), names(t, whole)) {
			t.Errorf("after %d files: got the error %v, and the files %v", arrived, err, names(t, dir))
		}
	}
}

func TestAnImportThatFailsLeavesTheEarlierOneWhole(t *testing.T) {
	dir := t.TempDir()
	if err := store(dir, 4); err != nil {
		t.Fatal(err)
	}
	before := readFile(t, dir, File) + readFile(t, dir, ConfigFile)
	unlock, err := Folder{Dir: dir}.lock()
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if err := store(dir, 8); !strings.Contains(fmt.Sprint(err), "another import") || readFile(t, dir, File)+readFile(t, dir, ConfigFile) != before {
		t.Errorf("got the error %v, or other files", err)
	}
}

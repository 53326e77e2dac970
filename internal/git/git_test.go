package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/internal/testrepo"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func subjects(commits []Commit) string {
	var all []string
	for _, c := range commits {
		all = append(all, c.Subject)
	}
	return strings.Join(all, ", ")
}

// mergedRepository has the commits root, main and merge on its branch, and side on the branch that was merged.
func mergedRepository(t *testing.T) *Repository {
	testrepo.Enter(t)
	testrepo.Commit(t, "root", "kept", "1")
	testrepo.Git(t, "switch", "--create", "side")
	testrepo.Commit(t, "side", "side", "1")
	testrepo.Git(t, "switch", "main")
	testrepo.Commit(t, "main", "kept", "2")
	testrepo.Git(t, "merge", "--message", "merge", "side")
	return must(Open(t.Context(), "."))
}

func TestWalkingAHistoryWithAMerge(t *testing.T) {
	r := mergedRepository(t)
	ctx := t.Context()
	tip := must(r.Resolve(ctx, "main"))
	side := must(r.Resolve(ctx, "side"))
	root := must(r.MergeBase(ctx, "side", "main^"))
	for want, got := range map[string][]Commit{
		"root":              {root},
		"root, main, merge": must(r.Line(ctx, tip)),
		"side, merge":       must(r.Path(ctx, side, tip)),
	} {
		if subjects(got) != want {
			t.Errorf("got %s, want %s", subjects(got), want)
		}
	}
	if got := subjects(must(r.Path(ctx, root, tip))); got != "root, main, merge" {
		t.Errorf("the path does not take first parents: %s", got)
	}
	if !r.Contains(ctx, tip.Hash, side.Hash) || r.Contains(ctx, side.Hash, tip.Hash) {
		t.Error("the merge should contain the side, and not the other way round")
	}
	ranks := must(r.Ranks(ctx, []string{tip.Hash}))
	if ranks[root.Hash] != 0 || ranks[tip.Hash] != 3 {
		t.Errorf("the ranks are %v", ranks)
	}
	_, err := r.Path(ctx, tip, root)
	if err == nil || !strings.Contains(err.Error(), "give the older commit first") {
		t.Errorf("a path backwards: %v", err)
	}
}

func TestARefIsNeverAnOption(t *testing.T) {
	_, err := mergedRepository(t).Resolve(t.Context(), "--all")
	if err == nil || !strings.Contains(err.Error(), `has no commit "--all"`) {
		t.Errorf("got %v", err)
	}
}

func TestAShallowCloneSaysHowToDeepenIt(t *testing.T) {
	clone := filepath.Join(t.TempDir(), "clone")
	testrepo.Git(t, "clone", "--depth=1", "file://"+mergedRepository(t).Root, clone)
	_, err := must(Open(t.Context(), clone)).Resolve(t.Context(), "HEAD^")
	if err == nil || !strings.Contains(err.Error(), Deepen) {
		t.Errorf("got %v", err)
	}
}

// contents lists a folder's files as "name=text".
func contents(dir string) (files []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		files = append(files, entry.Name()+"="+string(must(os.ReadFile(filepath.Join(dir, entry.Name())))))
	}
	return files
}

func TestExportsLeaveTheRepositoryAlone(t *testing.T) {
	testrepo.Enter(t)
	hash := testrepo.Commit(t, "first", ".gitignore", "ignored", "changed", "old", "deleted", "old")
	testrepo.Write(t, "changed", "new", "ignored", "new", "untracked", "new")
	if err := os.Remove("deleted"); err != nil {
		t.Fatal(err)
	}
	before := testrepo.Snapshot(t)
	r := must(Open(t.Context(), "."))
	commit := t.TempDir()
	workTree := t.TempDir()
	if err := r.Export(t.Context(), hash, commit); err != nil {
		t.Fatal(err)
	}
	if err := r.ExportWorkTree(t.Context(), workTree); err != nil {
		t.Fatal(err)
	}
	if got := contents(commit); !slices.Equal(got, []string{".gitignore=ignored", "changed=old", "deleted=old"}) {
		t.Errorf("the commit has %q", got)
	}
	if got := contents(workTree); !slices.Equal(got, []string{".gitignore=ignored", "changed=new", "untracked=new"}) {
		t.Errorf("the work tree has %q", got)
	}
	if source := SourceOf(t.Context(), "."); source.Hash != hash || !source.Dirty {
		t.Errorf("the source is %+v", source)
	}
	if !slices.Equal(testrepo.Snapshot(t), before) {
		t.Error("a file of the repository has changed")
	}
}

// assertExportAddsNothing exports a commit of the clone in the working directory, in which "file" says "old".
func assertExportAddsNothing(t *testing.T, hash string) {
	t.Helper()
	r, err := Open(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	before := testrepo.Snapshot(t)
	dir := t.TempDir()
	if err := r.Export(t.Context(), hash, dir); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(dir, "file")); string(text) != "old" {
		t.Errorf("the export has %q, error %v", text, err)
	}
	if source := SourceOf(t.Context(), "."); source == nil || !source.Dirty {
		t.Errorf("the work tree is described as %+v", source)
	}
	if diff := cmp.Diff(before, testrepo.Snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
}

func TestAPartialCloneGainsNoObjects(t *testing.T) {
	testrepo.Enter(t)
	old := testrepo.Commit(t, "Old", "file", "old")
	testrepo.Commit(t, "New", "file", "new")
	testrepo.Git(t, "config", "uploadpack.allowFilter", "true")
	clone := filepath.Join(t.TempDir(), "clone")
	testrepo.Git(t, "clone", "--filter=blob:none", "--no-local", ".", clone)
	t.Chdir(clone)
	testrepo.Write(t, "file", "now")
	assertExportAddsNothing(t, old)
}

func TestAnLFSCloneGainsNoObjects(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not on PATH")
	}
	testrepo.Enter(t)
	testrepo.Git(t, "lfs", "install", "--local")
	old := testrepo.Commit(t, "Old", ".gitattributes", "file filter=lfs -text\n", "file", "old")
	testrepo.Commit(t, "New", "file", "new")
	// It has no remote, so the file must come from its own store.
	testrepo.Write(t, "file", "now")
	assertExportAddsNothing(t, old)

	origin := testrepo.Git(t, "rev-parse", "--show-toplevel")
	clone := filepath.Join(t.TempDir(), "clone")
	testrepo.Git(t, "clone", "--no-checkout", "file://"+origin, clone)
	t.Chdir(clone)
	testrepo.Git(t, "lfs", "install", "--local")
	testrepo.Git(t, "checkout", "main")
	testrepo.Write(t, "file", "now")
	assertExportAddsNothing(t, old)
}

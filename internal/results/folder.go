package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Folder is a result folder.
type Folder struct {
	Dir string
	Run *Run
}

// OpenFolder reads the run.json of the result folder dir.
func OpenFolder(dir string) (*Folder, error) {
	f := &Folder{Dir: dir, Run: &Run{}}
	path := filepath.Join(dir, RunFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a result folder: %w; give a folder that `schedbench run` wrote", dir, err)
	}
	// The version is read first, since another version's fields may not decode.
	var head struct {
		FormatVersion int `json:"formatVersion"`
	}
	err = json.Unmarshal(data, &head)
	if err == nil && head.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this schedbench reads up to %d; use a newer schedbench",
			path, head.FormatVersion, FormatVersion)
	}
	err = json.Unmarshal(data, f.Run)
	if err == nil && f.Run.FormatVersion < 1 {
		err = fmt.Errorf("no formatVersion")
	}
	for _, c := range f.Run.Plan.Comparisons {
		err = cmp.Or(err, c.Tier.Check())
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; restore it, or give %s alone", path, err, filepath.Join(dir, BenchFile))
	}
	migrate(f.Run)
	return f, nil
}

// migrate fills in what an earlier format did not record.
func migrate(run *Run) {
	// Before format 3, only the command and the start told the two halves of a gate's measurement.
	if run.FormatVersion < 3 && len(run.Command) > 1 && run.Command[1] == "gate" {
		run.PairID = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, run.Command, run.Started.UnixNano(), run.Versions)))
	}
	// Format 2 has the tuned guests, and does not say that they are.
	for i, g := range run.Guests {
		if run.FormatVersion == 2 && g.File == "" && g.Arm != ArmPlain {
			run.Guests[i].LessWork = Tuned
		}
	}
}

// Path resolves a file name from run.json. It refuses names that leave the folder.
func (f *Folder) Path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return "", fmt.Errorf("%s names %q, which is not a file inside the folder", filepath.Join(f.Dir, RunFile), name)
	}
	return filepath.Join(f.Dir, local), nil
}

// SeeLog ends a message with where to find one of a folder's logs. It returns "" if there is none.
func SeeLog(f *Folder, log string) string {
	path, err := f.Path(log)
	if err != nil {
		return ""
	}
	return "; see " + path
}

// Sample reads one of the samples that [Run.Finished] lists.
func (f *Folder) Sample(ref SampleRef) (*Sample, error) {
	path, err := f.Path(ref.File)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s Sample
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return &s, nil
}

package benchtext

import (
	"strconv"
	"strings"
)

// maxProcs is above any real GOMAXPROCS, and below the sizes that names often end in.
const maxProcs = 1023

// CutProcs splits what may be the "-2" of GOMAXPROCS from a name. It returns 0 for a name without one.
func CutProcs(name string) (rest string, procs int) {
	i := strings.LastIndexByte(name, '-')
	number := name[i+1:]
	procs, err := strconv.Atoi(number)
	if i < 0 || err != nil || number[0] < '1' || procs > maxProcs {
		return name, 0
	}
	return name[:i], procs
}

// OwnNumbers returns those of a file's names whose last "-N" belongs to the name.
//
// At GOMAXPROCS 1 go test adds no "-1", so "Copy/size-64" alone could be either.
// The other names tell, because go test runs every benchmark at every -cpu value.
func OwnNumbers(names map[string]bool) map[string]bool {
	var plain []string // the names that end in no number
	all := map[int]bool{}
	keyed := map[int]bool{}
	isProcs := map[int]bool{}
	plainKeyed := false
	for name := range names {
		_, n := CutProcs(name)
		hasKey := strings.Contains(name[strings.LastIndexByte(name, '/')+1:], "=")
		if n == 0 {
			plain = append(plain, name)
			plainKeyed = plainKeyed || hasKey
			continue
		}
		all[n] = true
		if hasKey {
			keyed[n] = true
		}
		if !strings.Contains(name, "/") {
			isProcs[n] = true // A function's name has no hyphen.
		}
	}
	for n := range all {
		// -cpu 1,N gives every name a second time, with -N.
		repeated := 0
		for repeated < len(plain) && names[plain[repeated]+"-"+strconv.Itoa(n)] {
			repeated++
		}
		switch {
		case len(plain) == 0 && (len(all) == 1 || keyed[n]),
			len(plain) > 0 && repeated == len(plain),
			// Who writes key=value does not also write key-N.
			keyed[n] && len(keyed) == 1 && !plainKeyed:
			isProcs[n] = true
		}
	}
	own := map[string]bool{}
	for name := range names {
		rest, n := CutProcs(name)
		if n > 0 && !isProcs[n] {
			own[name] = true
		}
		// "size-4-4" shows that "size-4" is the same benchmark at GOMAXPROCS 1.
		if _, inner := CutProcs(rest); isProcs[n] && inner > 0 && names[rest] && len(plain) > 0 {
			own[rest] = true
		}
	}
	return own
}

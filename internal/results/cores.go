package results

import (
	"errors"
	"strconv"
)

// Cores is how many cores each arm of the scheduler tier runs on.
type Cores int

// AllCores stands for as many as the process may use.
const AllCores Cores = 0

// ParseCores is the inverse of [Cores.String].
func ParseCores(text string) (Cores, error) {
	if text == AllCores.String() {
		return AllCores, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return AllCores, errors.New("it must be a number from 1, or all")
	}
	return Cores(n), nil
}

// String returns the number, or "all".
func (c Cores) String() string {
	if c == AllCores {
		return "all"
	}
	return strconv.Itoa(int(c))
}

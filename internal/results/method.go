package results

import (
	"strconv"

	"github.com/schedbench/schedbench/internal/results/internal/benchtext"
)

// Method is a version of the way in which schedbench measures. Two methods give
// different figures for the same code, so their results are not compared. 0 is unknown.
type Method int

// The methods.
const (
	// FirstMethod is that of the results which record none.
	FirstMethod Method = 1
	// CurrentMethod must be raised by every change to a tier that moves its figures.
	CurrentMethod Method = 2
)

// MethodKey names the configuration line of bench.txt that has the method.
const MethodKey = benchtext.MethodKey

// Differs reports whether both methods are known, and are not the same.
func (m Method) Differs(other Method) bool { return m != other && m != 0 && other != 0 }

// methodOf returns the method of the lines that follow a configuration.
func methodOf(config benchtext.Config) Method {
	if config.Package != "schedbench" {
		return 0
	}
	if n, err := strconv.Atoi(config.Method); err == nil {
		return Method(n)
	}
	return FirstMethod
}

package abi_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheSpecificationHasEveryNumber(t *testing.T) {
	page, err := os.ReadFile("../../docs/sdk-specification.md")
	check(t, err)
	all := readGolden[numbers](t, "numbers.json")
	delete(all, "Severity")      // They are in a sentence.
	delete(all["Action"], "All") // These two are unions of the others.
	delete(all["Action"], "Update")
	for typeName, constants := range all {
		for name, number := range constants {
			if row := fmt.Sprintf("| %d | `%s`", number, name); !strings.Contains(string(page), row) {
				t.Errorf("the %s %s needs a row that has %q", typeName, name, row)
			}
		}
	}
}

// Command norust prints why the Rust guests cannot be built, and how to mend
// that. It prints nothing if they can. The Makefile and CI use it.
package main

import (
	"context"
	"fmt"

	"github.com/schedbench/schedbench/internal/builtin"
)

func main() {
	if err := builtin.CheckRust(context.Background()); err != nil {
		fmt.Println(err)
	}
}

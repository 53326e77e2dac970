// Command norust prints why the Rust guests cannot be built, and how to mend
// that. It prints nothing if they can. The Makefile and CI use it.
package main

import (
	"context"
	"fmt"

	"github.com/schedbench/schedbench/guests"
)

func main() {
	if err := guests.CheckRust(context.Background()); err != nil {
		fmt.Println(err)
	}
}

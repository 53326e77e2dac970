// Command pack writes wasm-scheduler or a guest as an OCI image, without a container
// engine. The same input always gives the same bytes. `make image` runs it.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("pack", flag.ExitOnError)
	scheduler := flags.String("scheduler", "", "the wasm-scheduler `binary` to pack, built for Linux")
	version := flags.String("version", "dev", "the `tag` of the scheduler's image")
	guest := flags.String("guest", "", "the guest `file` to pack")
	arch := flags.String("arch", runtime.GOARCH, "the `GOARCH` of the nodes")
	out := flags.String("o", "", "the `archive` to write")
	if err := flags.Parse(args); err != nil {
		return err
	}
	switch {
	case *out == "" || (*scheduler == "") == (*guest == ""):
		return errors.New("give -o, and either -scheduler or -guest")
	case *guest != "":
		return packGuest(stdout, *out, *guest, *arch)
	}
	return packScheduler(stdout, *out, *scheduler, *version, *arch)
}

func packScheduler(stdout io.Writer, out, path, version, arch string) error {
	binary, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	image, err := schedulerImage(binary, arch)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return writeArchive(stdout, out, "localhost/wasm-scheduler:"+version, image)
}

// packGuest also prints the plugin's arguments for the guest, as second-scheduler.yaml mounts it.
func packGuest(stdout io.Writer, out, path, arch string) error {
	code, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	name := filepath.Base(path)
	image, err := guestImage(name, code, arch)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(code))
	if err := writeArchive(stdout, out, "localhost/wasm-guest:"+hash[:12], image); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "guestURL: file:///guests/%s\nguestSHA256: %q\n", name, hash)
	return err
}

package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
)

var errTooLarge = errors.New("it is larger than maxModuleMiB")

// readGuest reads or downloads the guest, within the limits.
func readGuest(ctx context.Context, args Args) ([]byte, error) {
	scheme, path, isURL := strings.Cut(args.GuestURL, "://")
	scheme = strings.ToLower(scheme)
	switch {
	case !isURL:
		return readFile(args.GuestURL, args.MaxModuleMiB)
	case scheme == "file":
		// Not url.Parse, which takes the start of a relative path for a host.
		code, err := readFile(path, args.MaxModuleMiB)
		if unescaped, bad := url.PathUnescape(path); errors.Is(err, fs.ErrNotExist) && bad == nil {
			return readFile(unescaped, args.MaxModuleMiB)
		}
		return code, err
	case scheme == "http" || scheme == "https":
		return download(ctx, args)
	}
	return nil, fmt.Errorf("guestURL must start with file://, http:// or https://, not %s://", scheme)
}

func readFile(path string, limitMiB int32) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readAtMost(file, limitMiB)
}

func readAtMost(source io.Reader, limitMiB int32) ([]byte, error) {
	limit := int64(limitMiB) << 20
	code, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(code)) > limit {
		return nil, fmt.Errorf("%w, %d", errTooLarge, limitMiB)
	}
	return code, err
}

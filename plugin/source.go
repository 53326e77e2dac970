package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// readGuest reads or downloads the guest, within the limits.
func readGuest(ctx context.Context, args Args) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, args.DownloadTimeout.Duration,
		fmt.Errorf("the download took longer than downloadTimeout, %s", args.DownloadTimeout.Duration))
	defer cancel()
	source, err := openGuest(ctx, args.GuestURL)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	limit := int64(args.MaxModuleMiB) << 20
	code, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(code)) > limit {
		return nil, fmt.Errorf("it is larger than maxModuleMiB, %d", args.MaxModuleMiB)
	}
	return code, err
}

func openGuest(ctx context.Context, location string) (io.ReadCloser, error) {
	scheme, path, isURL := strings.Cut(location, "://")
	scheme = strings.ToLower(scheme)
	switch {
	case !isURL:
		return os.Open(location)
	case scheme == "file":
		// Not url.Parse, which takes the start of a relative path for a host.
		file, err := os.Open(path)
		if unescaped, bad := url.PathUnescape(path); errors.Is(err, fs.ErrNotExist) && bad == nil {
			return os.Open(unescaped)
		}
		return file, err
	case scheme == "http" || scheme == "https":
		return download(ctx, location)
	}
	return nil, fmt.Errorf("guestURL must start with file://, http:// or https://, not %s://", scheme)
}

func download(ctx context.Context, location string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	// A connection that is kept alive would outlive the plugin.
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the server answered %s", response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// withoutURL takes the URL, with its credentials, out of an error of package http.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

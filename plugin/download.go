package plugin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/internal/redact"
)

const (
	firstRetryPause   = 200 * time.Millisecond
	longestRetryPause = 5 * time.Second
	// fewTries take about a second.
	fewTries uint = 4
	// maxRedirects is package http's own default.
	maxRedirects = 10
)

type maxTriesKey struct{}

// withFewTries has a download give up soon, for a caller that a person waits for.
func withFewTries(ctx context.Context) context.Context {
	return context.WithValue(ctx, maxTriesKey{}, fewTries)
}

// download fetches the guest. After a failure that may pass it tries again, until downloadTimeout.
// Its errors and logs have no credentials.
func download(ctx context.Context, args Args) ([]byte, error) {
	timeout := fmt.Errorf("the download took longer than downloadTimeout, %s", args.DownloadTimeout.Duration)
	ctx, cancel := context.WithTimeoutCause(ctx, args.DownloadTimeout.Duration, timeout)
	defer cancel()
	request, err := newRequest(ctx, args.GuestURL)
	if err != nil {
		return nil, err
	}

	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = firstRetryPause
	pauses.MaxInterval = longestRetryPause
	maxTries, _ := ctx.Value(maxTriesKey{}).(uint) // 0 is no limit.
	var lastFailure error
	logFailure := func(err error, pause time.Duration) {
		lastFailure = err
		klog.FromContext(ctx).Error(err, "Could not download a wasm guest, trying again", "guestURL", redact.URL(args.GuestURL), "pause", pause)
	}
	code, err := backoff.Retry(ctx, func() ([]byte, error) { return fetch(request, args.MaxModuleMiB) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(logFailure))
	if errors.Is(err, timeout) && lastFailure != nil {
		return nil, fmt.Errorf("%w; the last failure was: %w", timeout, lastFailure)
	}
	return code, err
}

func newRequest(ctx context.Context, location string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || request.URL.Host == "" {
		// The parser's own error can quote a part of the password.
		return nil, errors.New("it is not a valid URL; check its host and port, and write special characters of a password with percent signs")
	}
	if request.URL.User.Username() == redact.Mark || request.URL.RawQuery == redact.Mark {
		return nil, fmt.Errorf("guestURL has %s in place of a credential; put the credential back", redact.Mark)
	}
	// A connection that is kept alive would outlive the plugin.
	request.Close = true
	return request, nil
}

// fetch makes one try. It marks an error as permanent if another try would end alike.
func fetch(request *http.Request, limitMiB int32) ([]byte, error) {
	client := http.Client{CheckRedirect: prepareRedirect}
	response, err := client.Do(request)
	if err != nil {
		return nil, requestFailure(err)
	}
	defer func() { _ = response.Body.Close() }()
	if status := response.StatusCode; status != http.StatusOK {
		err := fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
			return nil, err
		}
		return nil, backoff.Permanent(err)
	}
	code, err := readAtMost(response.Body, limitMiB)
	if errors.Is(err, errTooLarge) {
		return nil, backoff.Permanent(err)
	}
	return code, err
}

// prepareRedirect refuses the next request of a redirect, or makes it as discreet as the first.
func prepareRedirect(next *http.Request, earlier []*http.Request) error {
	from := earlier[len(earlier)-1].URL.Scheme
	to := next.URL.Scheme
	if to != "https" && to != from {
		return backoff.Permanent(fmt.Errorf("the server redirects from %s to %s; have it redirect to https, or set guestURL to an http URL and guestSHA256 to the guest's hash",
			from, redact.URL(next.URL.String())))
	}
	if len(earlier) > maxRedirects {
		return backoff.Permanent(fmt.Errorf("the server redirects more than %d times; set guestURL to where the guest is", maxRedirects))
	}
	// The header would give the query, with any token, to the next server.
	next.Header.Del("Referer")
	next.Close = true
	return nil
}

// requestFailure takes the URLs out of an error of [http.Client.Do], and marks it as [fetch] does.
func requestFailure(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// This error has no type, and quotes the URL.
	if strings.HasPrefix(err.Error(), "failed to parse Location header") {
		return backoff.Permanent(errors.New("the server redirects to an invalid URL; set guestURL to where the guest is"))
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return backoff.Permanent(fmt.Errorf("%w; if the server has a private CA, name its certificate in the environment variable SSL_CERT_FILE", err))
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return backoff.Permanent(err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return backoff.Permanent(err)
	}
	return err
}

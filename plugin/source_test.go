package plugin_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"

	"github.com/schedbench/schedbench/plugin"
)

// guestServer serves a guest at /guest.wasm, and misbehaves at other paths.
type guestServer struct {
	*httptest.Server
	content []byte
	// requests counts those at all paths.
	requests atomic.Int32
	// last is the latest request.
	last atomic.Pointer[http.Request]
}

// newGuestServer returns a server that has not been started.
func newGuestServer(t *testing.T) *guestServer {
	s := &guestServer{content: must(os.ReadFile(assemble(t, nil, "", passes)))}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func (s *guestServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.last.Store(r)
	isFirst := s.requests.Add(1) == 1
	query := r.URL.Query()
	switch path := r.URL.Path; {
	case path == "/guest.wasm", query.Has("once") && !isFirst:
		_, _ = w.Write(s.content)
	case path == "/status":
		w.WriteHeader(must(strconv.Atoi(query.Get("code"))))
	case path == "/cut":
		panic(http.ErrAbortHandler)
	case path == "/short":
		w.Header().Set("Content-Length", strconv.Itoa(len(s.content)))
		_, _ = w.Write(s.content[:10])
	case path == "/redirect":
		w.Header().Set("Location", query.Get("to"))
		w.WriteHeader(http.StatusFound)
	case path == "/loop":
		http.Redirect(w, r, r.URL.String(), http.StatusFound)
	case path == "/large":
		_, _ = w.Write(make([]byte, 2<<20))
	case path == "/slow":
		<-r.Context().Done()
	}
}

// pinned returns the arguments for a path of the server, with credentials and the guest's hash.
func (s *guestServer) pinned(path string) plugin.Args {
	location := must(url.Parse(s.URL + path))
	location.User = url.UserPassword("SECRET-user", "SECRET-password")
	location.RawQuery = strings.TrimPrefix(location.RawQuery+"&token=SECRET@SECRET", "&")
	return plugin.Args{GuestURL: location.String(), GuestSHA256: fmt.Sprintf("%X", sha256.Sum256(s.content)), MaxModuleMiB: 1}
}

// trust has downloads accept the server's certificate for as long as the test runs.
func (s *guestServer) trust(t *testing.T) {
	original := http.DefaultTransport
	http.DefaultTransport = s.Client().Transport
	t.Cleanup(func() { http.DefaultTransport = original })
}

// loadOnce loads a guest and closes it. It fails the test if the log or the error has a credential.
func loadOnce(t *testing.T, args plugin.Args) (logged string, err error) {
	t.Helper()
	logger := ktesting.NewLogger(ktesting.NopTL{}, ktesting.NewConfig(ktesting.BufferLogs(true), ktesting.Verbosity(10)))
	p, err := plugin.New(klog.NewContext(t.Context(), logger), "Mine", args, nil)
	if err == nil {
		check(t, p.Close())
	}
	logged = logger.GetSink().(ktesting.Underlier).GetBuffer().String()
	if shown := fmt.Sprint(logged, err); strings.Contains(shown, "SECRET") {
		t.Errorf("a credential is shown in: %s", shown)
	}
	return logged, err
}

func TestDownloadSendsCredentialsAndDoesNotLogThem(t *testing.T) {
	server := newGuestServer(t)
	server.Start()
	logged, err := loadOnce(t, server.pinned("/guest.wasm"))
	check(t, err)
	if want := "http://REDACTED@" + server.Listener.Addr().String() + "/guest.wasm?REDACTED"; !strings.Contains(logged, want) {
		t.Errorf("%s is not in the log: %s", want, logged)
	}
	request := server.last.Load()
	if _, password, _ := request.BasicAuth(); password != "SECRET-password" || !request.URL.Query().Has("token") || !request.Close {
		t.Errorf("the request lacks a credential, or keeps its connection: %+v", request)
	}
}

func TestDownloadOverPlainHTTPNeedsAHash(t *testing.T) {
	server := newGuestServer(t)
	server.Start()
	args := server.pinned("/guest.wasm")
	hash := strings.ToLower(args.GuestSHA256)
	args.GuestSHA256 = ""
	args.GuestURL = strings.Replace(args.GuestURL, "http", "HTTP", 1)
	_, err := loadOnce(t, args)
	wantError(t, err, "plain http", "set guestSHA256", "schedbench inspect")
	if server.requests.Load() > 0 {
		t.Error("the guest was downloaded")
	}
	if info := must(plugin.Inspect(t.Context(), args)); info.SHA256 != hash || len(info.Problems) > 0 {
		t.Errorf("Inspect found %+v, want the hash %s", info, hash)
	}
}

func TestDownloadOverHTTPS(t *testing.T) {
	plain := newGuestServer(t)
	plain.Start()
	secure := newGuestServer(t)
	secure.StartTLS()
	_, err := loadOnce(t, secure.pinned("/guest.wasm"))
	wantError(t, err, "failed to verify certificate", "SSL_CERT_FILE")

	secure.trust(t)
	_, err = loadOnce(t, secure.pinned("/redirect?to="+url.QueryEscape(plain.pinned("/guest.wasm").GuestURL)))
	wantError(t, err, "redirects from https to http://REDACTED@"+plain.Listener.Addr().String(), "set guestURL")
	if plain.requests.Load() > 0 {
		t.Error("the redirect to plain http was followed")
	}

	args := secure.pinned("/redirect?to=/guest.wasm")
	args.GuestSHA256 = ""
	_, err = loadOnce(t, args)
	check(t, err)
	if request := secure.last.Load(); request.Referer() != "" || !request.Close {
		t.Errorf("the redirected request passes the query on, or keeps its connection: %+v", request)
	}
}

func TestDownloadIsTriedAgain(t *testing.T) {
	for _, path := range []string{"/status?code=503&once", "/status?code=429&once", "/cut?once", "/short?once"} {
		server := newGuestServer(t)
		server.Start()
		logged, err := loadOnce(t, server.pinned(path))
		if err != nil || server.requests.Load() != 2 || !strings.Contains(logged, "trying again") {
			t.Errorf("%s: got the error %v after %d requests, and the log %s", path, err, server.requests.Load(), logged)
		}
	}
}

func TestDownloadEndsAtItsTimeout(t *testing.T) {
	server := newGuestServer(t)
	server.Start()
	closed := newGuestServer(t)
	closed.Start()
	closed.Close()
	for want, args := range map[string]plugin.Args{
		"":                        server.pinned("/slow"),
		"the server answered 503": server.pinned("/status?code=503"),
		"connection refused":      closed.pinned("/guest.wasm"),
	} {
		args.DownloadTimeout.Duration = 500 * time.Millisecond
		_, err := loadOnce(t, args)
		wantError(t, err, "downloadTimeout, 500ms", want)
	}
}

func TestDownloadIsNotTriedAgainInVain(t *testing.T) {
	server := newGuestServer(t)
	server.Start()
	untrusted := newGuestServer(t)
	untrusted.StartTLS()
	address := server.Listener.Addr().String()
	for _, c := range []struct {
		args plugin.Args
		want string
	}{
		{server.pinned("/status?code=404"), "//REDACTED@" + address + "/status?REDACTED: the server answered 404"},
		{server.pinned("/status?code=403"), "the server answered 403"},
		{server.pinned("/large"), "larger than maxModuleMiB, 1"},
		{server.pinned("/loop"), "redirects more than 10 times"},
		{server.pinned("/redirect?to=" + url.QueryEscape("/%zz?token=SECRET")), "redirects to an invalid URL"},
		{server.pinned("/redirect?to=" + url.QueryEscape("ftp://SECRET@"+address)), "redirects from http to ftp://REDACTED@"},
		{untrusted.pinned("/guest.wasm"), "failed to verify certificate"},
		{plugin.Args{GuestURL: "https://" + address}, "HTTP response to HTTPS client"},
		{plugin.Args{GuestURL: "https://user:SECRET/ SECRET@" + address}, "not a valid URL"},
		{plugin.Args{GuestURL: "https:///guest.wasm"}, "not a valid URL"},
		{plugin.Args{GuestURL: "https://REDACTED@" + address}, "put the credential back"},
		{plugin.Args{GuestURL: "https://" + address + "?REDACTED"}, "put the credential back"},
	} {
		c.args.DownloadTimeout.Duration = 5 * time.Second
		logged, err := loadOnce(t, c.args)
		wantError(t, err, c.want)
		if strings.Contains(logged, "trying again") {
			t.Errorf("%s was tried again", c.args.GuestURL)
		}
	}
}

// kube-scheduler logs and serves the very object that it gives to a factory.
func TestFactoryTakesCredentialsOutOfTheConfiguration(t *testing.T) {
	w := newWorld(t)
	server := newGuestServer(t)
	server.Start()
	args := server.pinned("/guest.wasm")
	object := &runtime.Unknown{Raw: fmt.Appendf(nil, `{"guestURL": %q, "guestSHA256": %q, "guestConfig": "kept"}`, args.GuestURL, args.GuestSHA256)}
	// A program may build several frameworks from one configuration.
	for range 2 {
		p, err := plugin.Factory("Mine")(w.ctx, object, w.handle)
		check(t, err)
		check(t, p.(io.Closer).Close())
		if text := string(object.Raw); strings.Contains(text, "SECRET") || !strings.Contains(text, "/guest.wasm?REDACTED") || !strings.Contains(text, "kept") {
			t.Errorf("the configuration has %s", text)
		}
		if _, password, _ := server.last.Load().BasicAuth(); password != "SECRET-password" {
			t.Errorf("the server got the password %q", password)
		}
	}
}

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/version"

	"github.com/schedbench/schedbench/internal/builtin"
)

// serveGuest serves a built-in guest behind a password, and returns its URL and hash.
func serveGuest(t *testing.T, name string) (location, hash string) {
	file, err := builtin.File(t.Context(), name, "wasm")
	check(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "SECRET" {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, file)
	}))
	t.Cleanup(server.Close)
	return "http://me:SECRET@" + server.Listener.Addr().String() + "/guest.wasm?token=SECRET", fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, file))))
}

// wantNoCredentialsShown expects a scheduler at -v=2 whose guest is from [serveGuest].
func wantNoCredentialsShown(t *testing.T, c *cluster, scheduler *process) {
	t.Helper()
	configz, err := scheduler.get(c.scraperToken, "/configz")
	check(t, err)
	log := scheduler.log(t)
	wantText(t, configz, "/guest.wasm?REDACTED")
	wantText(t, log, "Using component config")
	if strings.Contains(log+configz, "SECRET") {
		t.Errorf("a credential is in the log, or in /configz: %s", configz)
	}
}

func TestAWrittenConfigurationKeepsItsCredentialsOutOfTheLog(t *testing.T) {
	location, hash := serveGuest(t, "NodeNumber")
	config := writeConfig(t, fmt.Sprintf(`profiles:
- plugins: {multiPoint: {enabled: [{name: Mine}]}}
  pluginConfig: [{name: Mine, args: {guestURL: %q, guestSHA256: %q}}]
`, location, hash))
	for _, format := range []string{"text", "json"} {
		written := filepath.Join(t.TempDir(), "written.yaml")
		scheduler := startVersionServer(t, version.Info{}).startScheduler(t, "--config", config, "--write-config-to", written, "-v=4", "--logging-format", format)
		scheduler.awaitExit(t, 0)
		wantText(t, read(t, written), location)
		if strings.Contains(scheduler.log(t), "SECRET") {
			t.Errorf("a credential is in the %s log", format)
		}
	}
}

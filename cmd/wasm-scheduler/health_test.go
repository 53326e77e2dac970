package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	"github.com/schedbench/schedbench/internal/testguest"
)

var healthURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+/healthz/guests`)

// guestHealth asks at the URL that the scheduler has logged.
func (p *process) guestHealth(t *testing.T) (code int, body string) {
	response, err := http.Get(healthURL.FindString(p.log(t)))
	check(t, err)
	defer func() { check(t, response.Body.Close()) }()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(text)
}

// The guest panics in PostBind, for every pod.
func testFailingGuest(t *testing.T, c *cluster) {
	const profile = `
profiles:
- schedulerName: failing
  plugins: {multiPoint: {enabled: [{name: Mine}]}}
  pluginConfig: [{name: Mine, args: {guestURL: %q, ignorable: true}}]
`
	config := configHeader + fmt.Sprintf(profile, testguest.Faulty(t, "postbind-panics"))
	scheduler := c.startAsAdmin(t, "wasm-scheduler", config, "--guest-health-address=127.0.0.1:0")
	var body string
	pods := 0
	scheduler.await(t, "its guest was in bad health", func() bool {
		pods++
		wantNode(t, c.attempt(t, scheduler, onlyOn("node-1", newPod(fmt.Sprint("failing-", pods), "failing"))), "node-1")
		var code int
		code, body = scheduler.guestHealth(t)
		return code == http.StatusServiceUnavailable
	})
	if pods < 3 {
		t.Errorf("the guest was in bad health after %d pods", pods)
	}
	wantText(t, body, "the plugin Mine of the profile failing keeps failing")
	wantText(t, scheduler.log(t), "A wasm guest failed", "goroutine 1 [running")
	_, err := scheduler.get("", "/livez")
	check(t, err)
}

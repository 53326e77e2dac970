// Package guesturl tells what kind of place a guestURL names, for the plugin that
// loads it and for the commands that check it first.
package guesturl

import (
	"fmt"
	"strings"

	"github.com/schedbench/schedbench/internal/redact"
)

// IsDownload reports whether location is a URL of anything but a file.
func IsDownload(location string) bool {
	scheme, _, isURL := strings.Cut(location, "://")
	return isURL && !strings.EqualFold(scheme, "file")
}

// IsPlainHTTP reports whether location is an http:// URL.
func IsPlainHTTP(location string) bool {
	return strings.HasPrefix(strings.ToLower(location), "http://")
}

// CheckPinned refuses a guest that comes over plain http and has no hash to be held to.
func CheckPinned(location, sha256 string) error {
	if IsPlainHTTP(location) && sha256 == "" {
		return fmt.Errorf("the guest %s comes over plain http, where anyone on the way can replace it; use https, or set guestSHA256 to the hash that `schedbench inspect` shows", redact.URL(location))
	}
	return nil
}

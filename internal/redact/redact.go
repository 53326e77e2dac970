// Package redact keeps the credentials in URLs out of logs, messages and result folders.
package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// Mark stands for a credential.
const Mark = "REDACTED"

var (
	// ambiguous has a question mark and then an at sign, so either can be part of a credential.
	ambiguous = regexp.MustCompile(`(?i)(https?://)[^\s"?]*\?[^\s"]*@[^\s"]*`)
	// userInfo allows for a password with a slash or an at sign that was not escaped.
	userInfo = regexp.MustCompile(`://(?:[^\s"/:]+:[^\s"]*|[^\s"/]+)@`)
	query    = regexp.MustCompile(`(?i)(https?://[^\s"?]*)\?[^\s"]+`)
)

// URLs takes the user, the password and the query out of every URL in a text.
func URLs(text string) string {
	text = ambiguous.ReplaceAllString(text, "${1}"+Mark)
	text = userInfo.ReplaceAllLiteralString(text, "://"+Mark+"@")
	return query.ReplaceAllString(text, "${1}?"+Mark)
}

// URL is [URLs] for a text that is one URL or path, so that a space or a quote does
// not end a credential. Of a URL that is not valid it keeps only the scheme.
func URL(location string) string {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL || strings.EqualFold(scheme, "file") {
		return location
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return scheme + "://" + Mark
	}
	if parsed.User == nil && parsed.RawQuery == "" {
		return location
	}
	if parsed.User != nil {
		parsed.User = url.User(Mark)
	}
	if parsed.RawQuery != "" {
		parsed.RawQuery = Mark
	}
	parsed.Fragment = ""
	return parsed.String()
}

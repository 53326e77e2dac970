// Package redact keeps the credentials in URLs out of logs, messages and result folders.
package redact

import "regexp"

// Mark stands for a credential.
const Mark = "REDACTED"

var (
	// userInfo allows for a password with a slash or an at sign that was not escaped.
	userInfo = regexp.MustCompile(`://(?:[^\s"/:]+:[^\s"]*|[^\s"/]+)@`)
	query    = regexp.MustCompile(`(?i)(https?://[^\s"?]*)\?[^\s"]+`)
)

// URLs takes the user, the password and the query out of every URL in a text.
func URLs(text string) string {
	text = userInfo.ReplaceAllLiteralString(text, "://"+Mark+"@")
	return query.ReplaceAllString(text, "${1}?"+Mark)
}

package schedconfig

import "regexp"

// Redacted stands for a credential.
const Redacted = "REDACTED"

var (
	// userInfo allows for a password with a slash or an at sign that was not escaped.
	userInfo = regexp.MustCompile(`://(?:[^\s"/:]+:[^\s"]*|[^\s"/]+)@`)
	query    = regexp.MustCompile(`(?i)(https?://[^\s"?]*)\?[^\s"]+`)
)

// Redact takes the user, the password and the query out of every URL in a text.
func Redact(text string) string {
	text = userInfo.ReplaceAllLiteralString(text, "://"+Redacted+"@")
	return query.ReplaceAllString(text, "${1}?"+Redacted)
}

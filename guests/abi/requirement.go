package abi

import (
	"strconv"
	"strings"
)

// This file restates which requirements on labels Kubernetes accepts. Its own check uses
// regular expressions, which would slow the host for each pod and add to every guest's size.

const (
	maxLabelName   = 63
	maxLabelPrefix = 253
)

// Accepts reports whether Kubernetes accepts a requirement on a label with this operator.
// The values must suit the operator, and be values that a label can have: "-5" is not.
func (o Operator) Accepts(key string, values []string) bool {
	for _, value := range values {
		if value != "" && !isLabelName(value) {
			return false
		}
	}
	return o.takes(values) && isLabelKey(key)
}

func (o Operator) takes(values []string) bool {
	switch o {
	case In, NotIn:
		return len(values) > 0
	case Exists, DoesNotExist:
		return len(values) == 0
	case Gt, Lt:
		if len(values) != 1 {
			return false
		}
		_, err := strconv.ParseInt(values[0], 10, 64)
		return err == nil
	}
	return false
}

// isLabelKey accepts a name, which may have a DNS subdomain and a slash before it.
func isLabelKey(key string) bool {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		return isLabelName(key)
	}
	return isSubdomain(prefix) && isLabelName(name)
}

// isLabelName accepts letters and digits, with any of "-_." between them.
func isLabelName(name string) bool {
	for i := range len(name) {
		c := name[i]
		inside := i > 0 && i < len(name)-1
		allowed := isLowerOrDigit(c) || 'A' <= c && c <= 'Z' || inside && (c == '-' || c == '_' || c == '.')
		if !allowed {
			return false
		}
	}
	return name != "" && len(name) <= maxLabelName
}

// isSubdomain accepts words with dots between them. A word is lower-case letters and digits, with any "-" between them.
func isSubdomain(domain string) bool {
	for i := range len(domain) {
		c := domain[i]
		inside := i > 0 && i < len(domain)-1
		allowed := isLowerOrDigit(c) || inside && (c == '-' || c == '.' && isLowerOrDigit(domain[i-1]) && isLowerOrDigit(domain[i+1]))
		if !allowed {
			return false
		}
	}
	return domain != "" && len(domain) <= maxLabelPrefix
}

func isLowerOrDigit(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

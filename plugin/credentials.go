package plugin

import (
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/schedbench/schedbench/internal/redact"
)

// secretURLs has the guestURL of each object that [takeArgs] has overwritten,
// since a program may build several frameworks from one configuration.
var secretURLs = struct {
	sync.Mutex
	byObject map[*runtime.Unknown]string
}{byObject: map[*runtime.Unknown]string{}}

// takeArgs decodes a factory's args, and overwrites the credentials in the object. Once its
// plugins are made, kube-scheduler logs that same object at -v=2 and serves it at /configz.
func takeArgs(object runtime.Object) (Args, error) {
	secretURLs.Lock()
	defer secretURLs.Unlock()
	args, err := decodeArgs(object)
	unknown, isText := object.(*runtime.Unknown)
	if err != nil || !isText {
		return args, err
	}
	if secret, ok := secretURLs.byObject[unknown]; ok && redact.URL(secret) == args.GuestURL {
		args.GuestURL = secret
		return args, nil
	}
	shown := args
	shown.GuestURL = redact.URL(args.GuestURL)
	if shown.GuestURL == args.GuestURL {
		return args, nil
	}
	text, err := json.Marshal(shown)
	if err != nil {
		return Args{}, err
	}
	unknown.Raw = text
	secretURLs.byObject[unknown] = args.GuestURL
	return args, nil
}

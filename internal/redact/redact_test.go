package redact

import "testing"

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:SECRET@gpu.example/v1":                    "https://REDACTED@gpu.example/v1",
		"https://SECRET@gpu.example":                            "https://REDACTED@gpu.example",
		"https://user:SE/CR@ET@gpu.example":                     "https://REDACTED@gpu.example",
		"https://user:SE?CRET@gpu.example":                      "https://REDACTED",
		"https://gpu.example:443/?key=SE@CRET":                  "https://REDACTED",
		`Post "http://gpu.example/?key=SECRET/filter": EOF`:     `Post "http://gpu.example/?REDACTED": EOF`,
		`{"a": "http://gpu.example:80", "b": "me@b.example"}`:   `{"a": "http://gpu.example:80", "b": "me@b.example"}`,
		"file:///guests@v1/a.wasm http://gpu.example/a@v1 why?": "file:///guests@v1/a.wasm http://gpu.example/a@v1 why?",
	} {
		if got := URLs(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestURL(t *testing.T) {
	for location, want := range map[string]string{
		"https://user:SECRET@gpu.example/a.wasm?key=SECRET": "https://REDACTED@gpu.example/a.wasm?REDACTED",
		`https://gpu.example:443/a.wasm?key=S@E C"R#ET`:     "https://gpu.example:443/a.wasm?REDACTED",
		"https://user:SE/ CRET@gpu.example":                 "https://REDACTED",
		"HTTPS://gpu.example:443/a@v1.wasm":                 "HTTPS://gpu.example:443/a@v1.wasm",
		"file://my guests@v1/a?.wasm":                       "file://my guests@v1/a?.wasm",
		"/guests/100%.wasm":                                 "/guests/100%.wasm",
	} {
		if got := URL(location); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

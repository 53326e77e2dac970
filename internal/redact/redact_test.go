package redact

import "testing"

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:SECRET@gpu.example/v1":                    "https://REDACTED@gpu.example/v1",
		"https://SECRET@gpu.example":                            "https://REDACTED@gpu.example",
		"https://user:SE/CR@ET@gpu.example":                     "https://REDACTED@gpu.example",
		`Post "http://gpu.example/?key=SECRET/filter": EOF`:     `Post "http://gpu.example/?REDACTED": EOF`,
		`{"a": "http://gpu.example:80", "b": "me@b.example"}`:   `{"a": "http://gpu.example:80", "b": "me@b.example"}`,
		"file:///guests@v1/a.wasm http://gpu.example/a@v1 why?": "file:///guests@v1/a.wasm http://gpu.example/a@v1 why?",
	} {
		if got := URLs(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

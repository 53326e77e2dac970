package schedconfig

import "testing"

func TestOnlyASureAddressIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:8888/gpu": true, "https://u:p@LOCALHOST": true, "http://[::1]:80": true,
		"http://localhost.example": false, "http://127.0.0.1.example": false, "http://127.0.0.1@gpu.example": false,
		"http://192.0.2.1": false, "http://0.0.0.0": false, "127.0.0.1:8888": false, "": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:SECRET@gpu.example/v1":                    "https://REDACTED@gpu.example/v1",
		"https://SECRET@gpu.example":                            "https://REDACTED@gpu.example",
		"https://user:SE/CR@ET@gpu.example":                     "https://REDACTED@gpu.example",
		`Post "http://gpu.example/?key=SECRET/filter": EOF`:     `Post "http://gpu.example/?REDACTED": EOF`,
		`{"a": "http://gpu.example:80", "b": "me@b.example"}`:   `{"a": "http://gpu.example:80", "b": "me@b.example"}`,
		"file:///guests@v1/a.wasm http://gpu.example/a@v1 why?": "file:///guests@v1/a.wasm http://gpu.example/a@v1 why?",
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

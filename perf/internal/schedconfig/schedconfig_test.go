package schedconfig

import "testing"

func TestOnlyASureAddressIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:8888/gpu": true, "https://u:p@localhost": true, "http://[::1]:80": true,
		"http://localhost.example": false, "http://127.0.0.1.example": false, "http://127.0.0.1@gpu.example": false,
		"http://LOCALHOST": false, "http://192.0.2.1": false, "http://0.0.0.0": false, "127.0.0.1:8888": false, "": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}

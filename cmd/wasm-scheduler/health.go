package main

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/plugin"
)

// The guests' health check has a server of its own, since kube-scheduler takes no further
// checks. Nor does it belong in /livez: a new process would load the same guest.

const (
	healthFlag = "guest-health-address"
	healthPath = "/healthz/guests"
)

// addHealthFlag gives it no text. kube-scheduler's help lists only its own flags, so the command's description has that.
func addHealthFlag(command *cobra.Command) {
	command.Flags().String(healthFlag, "", "")
}

// serveHealth starts that server, if the flag asks for it. It lasts as long as the process.
func serveHealth(command *cobra.Command) error {
	address := command.Flag(healthFlag).Value.String()
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s needs a free address such as 127.0.0.1:10261: %w", healthFlag, err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+healthPath, func(w http.ResponseWriter, _ *http.Request) {
		if err := plugin.CheckHealth(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	klog.InfoS("Serving the guests' health", "url", "http://"+listener.Addr().String()+healthPath)
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go func() { klog.ErrorS(server.Serve(listener), "Stopped serving the guests' health") }()
	return nil
}

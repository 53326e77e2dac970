package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	pollInterval = 20 * time.Millisecond
	pollTimeout  = 2 * time.Minute
)

// self returns a command that runs the test binary as one of the programs in TestMain.
func self(t *testing.T, program string, args ...string) *exec.Cmd {
	executable, err := os.Executable()
	check(t, err)
	return &exec.Cmd{Path: executable, Args: append([]string{program}, args...)}
}

// process is a scheduler that a test has started.
type process struct {
	command *exec.Cmd
	// running ends when the process does.
	running context.Context
	logPath string
	// port is its secure port, if it has one.
	port int
}

// start runs a command until the test ends, and shows its log if the test fails.
func start(t *testing.T, command *exec.Cmd) *process {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer func() { check(t, log.Close()) }()
	command.Stderr = log
	check(t, command.Start())
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = command.Wait() // The exit code stays in command.
	}()
	p := &process{command: command, running: running, logPath: log.Name()}
	t.Cleanup(func() {
		p.stop()
		if t.Failed() {
			t.Logf("the scheduler's log:\n%s", p.log(t))
		}
	})
	return p
}

// startServing is [start] with a secure port on loopback. In a pod the scheduler finds
// the credentials with which it checks requests by itself. Here it needs a file.
func startServing(t *testing.T, command *exec.Cmd, kubeconfig string) *process {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	check(t, listener.Close())
	command.Args = append(command.Args, "--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig,
		"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port))
	p := start(t, command)
	p.port = port
	return p
}

func (p *process) stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have exited already.
	<-p.running.Done()
}

func (p *process) log(t *testing.T) string { return read(t, p.logPath) }

// get returns a page of the secure port, for which the scheduler has made itself a certificate.
func (p *process) get(token, path string) (string, error) {
	config := &rest.Config{Host: fmt.Sprint("https://127.0.0.1:", p.port), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	body, err := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient().Get().AbsPath(path).DoRaw(p.running)
	return string(body), err
}

// await fails the test if the process exits before something is done.
func (p *process) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(p.running, pollInterval, pollTimeout, true, func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("the scheduler exited, or took too long, before %s: %v", what, err)
	}
}

func (p *process) awaitLog(t *testing.T, text string) {
	t.Helper()
	p.await(t, "it logged "+text, func() bool { return strings.Contains(p.log(t), text) })
}

func (p *process) awaitExit(t *testing.T, want int) {
	t.Helper()
	select {
	case <-p.running.Done():
	case <-time.After(pollTimeout):
		t.Fatal("the scheduler did not exit")
	}
	if code := p.command.ProcessState.ExitCode(); code != want {
		t.Errorf("%q exited with %d, want %d", p.command.Args, code, want)
	}
}

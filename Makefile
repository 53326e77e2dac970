# `make help` lists the targets.

GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT := $(shell git describe --always --dirty --abbrev=40 --exclude='*' 2>/dev/null)
GOOS ?= $(shell $(GO) env GOOS)
GOARCH ?= $(shell $(GO) env GOARCH)
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
RESULT ?= results/latest
DIST ?= dist

# The binaries are static. Every target has this setting, so that they share one compiled Kubernetes.
export CGO_ENABLED := 0

# Only linker flags are used: any other flag would compile Kubernetes once more.
STAMP := github.com/schedbench/schedbench/internal/build
LDFLAGS := -w -X $(STAMP).version=$(VERSION) -X $(STAMP).commit=$(COMMIT)
# wasm-scheduler also gets the variables that Kubernetes' build scripts fill in. The version is
# Kubernetes' own, and the commit is ours. So is its date, which keeps the build reproducible.
KUBE_VERSION = $(shell $(GO) list -m -f '{{.Version}}' k8s.io/kubernetes)
KUBE_NUMBERS = $(subst ., ,$(KUBE_VERSION:v%=%))
COMMIT_DATE = $(shell TZ=UTC git log -1 --format=%cd --date=format-local:%Y-%m-%dT%H:%M:%SZ 2>/dev/null)
KUBE_STAMPS = gitVersion=$(KUBE_VERSION) gitMajor=$(word 1,$(KUBE_NUMBERS)) gitMinor=$(word 2,$(KUBE_NUMBERS)) gitCommit=$(COMMIT:-dirty=) \
	$(if $(COMMIT),gitTreeState=$(if $(filter %-dirty,$(COMMIT)),dirty,clean) buildDate=$(COMMIT_DATE))
SCHEDULER_LDFLAGS = $(LDFLAGS) $(foreach stamp,$(KUBE_STAMPS),-X k8s.io/component-base/version.$(stamp) -X k8s.io/client-go/pkg/version.$(stamp))
GUEST_PACKAGES := ./guests/abi ./guests/sdk/... $(addprefix ./,$(dir $(wildcard guests/*/main.go))) \
	./guests/plain/... ./guests/examples/... $(wildcard ./plugin/testdata/*/)
# make test-quick leaves out the commands, and the packages that run workers, an API server or a tier.
# Each links much of Kubernetes into its tests, which takes longer than most other packages' tests run.
SLOW_PACKAGES := /(cmd/.*|perf|perf/internal/(cluster|cycle|observe|pacing|placement|runner|scheduler|supervise|tier|workload/conformance))$$
# The race detector leaves out the packages that turn a guest into machine code. They
# do that on one goroutine, and would take most of its time.
WAZERO := github.com/tetratelabs/wazero/internal
COMPILERS := $(addprefix $(WAZERO)/,engine/wazevo/backend/... engine/wazevo/frontend engine/wazevo/ssa engine/wazevo/wazevoapi leb128 wasm/binary) \
	./plugin/internal/rewrite ./plugin/internal/wasmbin
# Without intrinsics it still sees their atomics. It must, since the linker may use their copy of generic code everywhere.
RACE_FLAGS := -race $(foreach package,$(COMPILERS),'-gcflags=$(package)=-race=false -d=ssa/intrinsics/off')
RACE_PACKAGES := ./plugin $(addprefix ./plugin/internal/,callstats sandbox sdkhost upstream watch)
CARGO := cd guests/rust && cargo
# Prints why the Rust guests cannot be built, or nothing if they can.
WITHOUT_RUST := $(GO) run ./guests/internal/norust
ARCHIVE := schedbench_$(VERSION)_$(GOOS)_$(GOARCH)
IMAGE := $(DIST)/wasm-scheduler_$(VERSION)_linux_$(GOARCH)
PACK := GOOS= GOARCH= $(GO) run ./cmd/wasm-scheduler/internal/pack -arch $(GOARCH)

.DEFAULT_GOAL := help
.PHONY: bench build dist gate help image lint lint-rust report test test-quick bin/schedbench bin/wasm-scheduler

bench: bin/schedbench ## measure the default suite, or what ARGS='--suite quick' says
	bin/schedbench run $(ARGS)

test: ## run all tests, and the plugin's again under the race detector
	$(GO) test -vet=off -timeout 30m ./...
	CGO_ENABLED=1 $(GO) test -vet=off -timeout 30m $(RACE_FLAGS) $(RACE_PACKAGES)
	@for name in chromium chromium-browser google-chrome; do command -v $$name >/dev/null && exit; done; \
		echo "no Chromium on PATH, so the report's browser test was skipped"
	@why=$$($(WITHOUT_RUST)) && { test -z "$$why" || echo "the tests of the Rust SDK were skipped: $$why"; }

test-quick: ## run the tests that need no worker, tier, API server, browser, Rust or race build
	$(GO) test -vet=off -short $$($(GO) list -find ./... | grep -Ev '$(SLOW_PACKAGES)')

lint: ## check formatting, run go vet and golangci-lint, and with Rust also rustfmt, clippy and rustdoc
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted" >&2; exit 1; }
	$(GO) vet ./...
	GOOS=wasip1 GOARCH=wasm $(GO) vet -trimpath $(GUEST_PACKAGES)
	$(GOLANGCI_LINT) run
	@why=$$($(WITHOUT_RUST)) && if test -z "$$why"; then $(MAKE) --no-print-directory lint-rust; else echo "the Rust code was not checked: $$why"; fi

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --quiet --all-targets -- -D warnings
	$(CARGO) clippy --locked --quiet --target wasm32-unknown-unknown -- -D warnings
	export RUSTDOCFLAGS='-D warnings' && $(CARGO) doc --locked --quiet --package schedbench-sdk

build: bin/schedbench bin/wasm-scheduler ## build schedbench and wasm-scheduler into bin/

bin/schedbench:
	$(GO) build -ldflags '$(LDFLAGS)' -o $@ ./cmd/schedbench

bin/wasm-scheduler:
	$(GO) build -ldflags '$(SCHEDULER_LDFLAGS)' -o $@ ./cmd/wasm-scheduler

gate: bin/schedbench ## fail if the work tree is slower than the commit BASE=ref
	@test -n '$(BASE)' || { echo 'name the commit to compare with, as in: make gate BASE=main' >&2; exit 2; }
	bin/schedbench gate --against '$(BASE)' $(ARGS)

report: bin/schedbench ## write the report of results/latest, or of RESULT=folder, again
	bin/schedbench report '$(RESULT)' $(ARGS)

dist: ## write an archive that needs no Go into dist/; GOOS and GOARCH choose the platform
	rm -rf '$(DIST)/$(ARCHIVE)'
	GOOS=$(GOOS) GOARCH=$(GOARCH) $(GO) build -ldflags '$(LDFLAGS)' -o '$(DIST)/$(ARCHIVE)/' ./cmd/schedbench
	GOOS=$(GOOS) GOARCH=$(GOARCH) $(GO) build -ldflags '$(SCHEDULER_LDFLAGS)' -o '$(DIST)/$(ARCHIVE)/' ./cmd/wasm-scheduler
	GOOS= GOARCH= $(GO) run ./guests/internal/prebuild '$(DIST)/$(ARCHIVE)/guests'
	cp -R LICENSE README.md docs cmd/wasm-scheduler/second-scheduler.yaml '$(DIST)/$(ARCHIVE)/'
	tar -C '$(DIST)' -czf '$(DIST)/$(ARCHIVE).tar.gz' '$(ARCHIVE)'
	rm -rf '$(DIST)/$(ARCHIVE)'

image: ## write an OCI image of wasm-scheduler, or of GUEST=mine.wasm, into dist/; GOARCH chooses the nodes' processor
ifdef GUEST
	$(PACK) -guest '$(GUEST)' -o "$(DIST)/$$(basename '$(GUEST)' .wasm)_linux_$(GOARCH).oci.tar"
else
	GOOS=linux GOARCH=$(GOARCH) $(GO) build -ldflags '$(SCHEDULER_LDFLAGS)' -o '$(IMAGE)' ./cmd/wasm-scheduler
	$(PACK) -scheduler '$(IMAGE)' -version '$(VERSION)' -o '$(IMAGE).oci.tar'
	rm '$(IMAGE)'
endif

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "make %-10s %s\n", $$1, $$2 }'

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= reseat:dev
DURATION ?= 20m
KUBERNETES ?= oldest newest

CLUSTER_PROGRAMS := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl
PROGRAMS ?= $(CLUSTER_PROGRAMS) helm prometheus promtool

# Tests run in their own folders, so the path must be absolute.
ifdef CONTROL_PLANE_DIR
override CONTROL_PLANE_DIR := $(abspath $(CONTROL_PLANE_DIR))
export CONTROL_PLANE_DIR
endif

.DEFAULT_GOAL := help
.PHONY: help build test test-unit test-cluster test-versions lint demo playground bench soak image dist clean \
	control-plane control-plane-from-source cluster-programs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-26s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo
	@echo "CONTROL_PLANE_DIR=folder takes etcd, kube-apiserver and the rest from there, as far as it has them."

# gRPC's debug page would keep the linker from dropping unused methods, which costs a third of the binary.
build: ## Build bin/reseat
	go build -tags grpcnotrace -ldflags "-X main.version=$(VERSION)" -o bin/reseat ./cmd/reseat

test: test-unit test-cluster ## Run all tests

# The engine and the planner run on one goroutine, and the race detector would make their searches five times slower.
test-unit: ## Run the tests outside test/, with the race detector
	go test -race -timeout 20m $$(go list ./... | grep -vE '^github.com/reseat/reseat/(test/|internal/(engine|planner)$$)')
	go test -timeout 20m ./internal/engine ./internal/planner

# Each package starts control planes of its own, hence -p. Go's cache cannot see the programs they run, hence -count.
test-cluster: control-plane ## Run the tests under test/, on a real control plane
	go test -p 2 -count 1 -timeout 40m ./test/...
	@hack/chromium.sh >/dev/null || echo "Skipped the browser tests: install Chromium, or name it with CHROMIUM=path."

test-versions: ## Run the cluster tests on the oldest and the newest Kubernetes (KUBERNETES=oldest or newest for one)
	@status=0; for which in $(KUBERNETES); do hack/test-version.sh $$which || status=1; done; exit $$status

lint: ## Run golangci-lint
	hack/golangci-lint.sh run ./...

demo: build cluster-programs ## Show the three triggers, a surge and steering in a local cluster
	go run ./test/demo --reseat bin/reseat

playground: build cluster-programs ## The same, then stay up and print a kubeconfig and the page's address
	go run ./test/demo --reseat bin/reseat --stay

bench: build cluster-programs ## Measure reaction time, CPU and memory (NODES, SHAPE, FEATURES, ONLY, PEER: see test/bench/README.md)
	go run ./test/bench --reseat bin/reseat $(if $(PEER),--peer "$(PEER)") $(if $(NODES),--nodes $(NODES)) \
		$(if $(SHAPE),--shape $(SHAPE)) $(if $(FEATURES),--features $(FEATURES)) $(if $(ONLY),--only $(ONLY)) $(BENCH_FLAGS)

soak: build cluster-programs ## Churn a cluster and check that nothing grows (DURATION=20m)
	go run ./test/soak --reseat bin/reseat --duration $(DURATION)

image: ## Build a local image (IMAGE=reseat:dev) with Docker, buildah or podman
	hack/image.sh $(IMAGE) $(VERSION)

dist: ## Build archives for Linux and macOS, the packaged chart and checksums in dist/
	@hack/control-plane.sh helm
	hack/dist.sh $(VERSION)

control-plane: ## Fetch the programs that the tests run into the user's cache
	@hack/control-plane.sh $(PROGRAMS)

control-plane-from-source: ## Build them from their Go modules instead (PROGRAMS=etcd for only some)
	@hack/build-control-plane.sh $(PROGRAMS)

cluster-programs:
	@hack/control-plane.sh $(CLUSTER_PROGRAMS)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

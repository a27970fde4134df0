MODULES := . test test/sandbox/flux
SANDBOX := go -C test run ./sandbox/cmd/sandbox

# What "make dist" and "make image" build. An empty VERSION or IMAGE is the chart's.
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION :=
IMAGE :=
DIST := dist
RELEASE = go run ./tools/dist -platforms '$(PLATFORMS)' -version '$(VERSION)' -image '$(IMAGE)' -out '$(DIST)'

# The node of "make sandbox" and "make demo": simulated or real.
NODE := simulated

# Which benchmarks "make bench" runs, and how often each of those on a sandbox.
BENCH ?= .
export BENCH_RUNS ?= 3

.PHONY: help demo try sandbox sandbox-shell sandbox-down test test-real test-thorough faults bench screenshots lint generate dist image push-bundle tools

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

demo: sandbox ## deploy examples/shop to a sandbox
	@$(SANDBOX) demo

try: ## run the server against your own Flux cluster: make try CONTEXT=name
	@$(SANDBOX) try --context '$(CONTEXT)'
	@printf '\nTry:\n  source .sandbox/env\n  stackbridge apply -f examples/podinfo --wait\n'

sandbox: ## start Kubernetes, Flux, PostgreSQL and the server in the background; AWS=1 adds moto, NODE=real runs containers
	@$(SANDBOX) up $(if $(filter 1,$(AWS)),--aws) --node '$(NODE)'

sandbox-shell: ## start a shell with the sandbox's variables, inside the namespaces of a real node
	@$(SANDBOX) shell

sandbox-down: ## stop what demo, try or sandbox started, and remove its data
	@$(SANDBOX) down

# Cores are scarcer than memory. The tag is that of the sandbox's own builds: it makes linking quicker, and lets all share what is compiled.
test test-real lint: export GOGC := 300
test test-real lint: export GOFLAGS := $(shell go env GOFLAGS) -tags=kustomize_disable_go_plugin_support

# Two parts run at a time, so that one works while the other waits. They start in this order, with the short ones last.
PARTS := part-unit part-sandboxes part-e2e-1 part-e2e-2 part-e2e-3 part-e2e-4 part-rest part-postgres-13
.PHONY: $(PARTS)

BINARY := $(or $(STACKBRIDGE_BINARY),$(abspath $(DIST))/test/stackbridge)
test: tools ## run the unit, database and end-to-end tests
	$(if $(STACKBRIDGE_BINARY),,go build -o '$(BINARY)' ./cmd/stackbridge)
	$(MAKE) --jobs=2 --keep-going --output-sync=target --no-print-directory BUILT='$(BINARY)' $(PARTS)

# Go's test cache cannot see the binary that test/ drives. Some tests run make, which must not take this one's flags.
TEST := MAKEFLAGS= $(if $(BUILT),STACKBRIDGE_BINARY='$(BUILT)') go -C test test -count=1 -p=1 -timeout=40m
SANDBOXES := upgrade causes sandbox bench

part-unit:
	go test ./...
part-postgres-13:
	SANDBOX_POSTGRES=13 go test ./pkg/internal/store ./pkg/internal/service
part-sandboxes:
	$(TEST) $(SANDBOXES:%=./%)
part-rest:
	$(TEST) $$(go -C test list ./... | grep -v $(foreach name,e2e real $(SANDBOXES),-e '/test/$(name)$$'))

# Each server lists and watches what all tests have left in its cluster, so four small sandboxes cost less than one that grows.
E2E := $(TEST) -parallel=5 ./e2e
part-e2e-1:
	$(E2E) -skip='^Test[A-Q]'
part-e2e-2:
	$(E2E) -run='^Test[F-Q]'
part-e2e-3:
	$(E2E) -run='^Test[A-E]' -skip='^TestA[A-Z]'
part-e2e-4:
	$(E2E) -run='^TestA[A-Z]'

test-real: ## run the tests that need real containers
	go -C test test -count=1 -timeout=30m ./real

test-thorough: ## the same, with every test of a rollout through Git too
	SANDBOX_THOROUGH=1 $(MAKE) test

faults: tools ## kill and disturb everything during rollouts, and check that nothing is lost
	@mkdir -p '$(DIST)/faults'
	FAULTS_KILLS=$(or $(FAULTS_KILLS),200) go -C test test -count=1 -timeout=60m -v -run='^TestFaults$$' \
		-artifacts -outputdir='$(abspath $(DIST))/faults' ./faults

bench: tools ## run the benchmarks, or some: make bench BENCH=Scale
	go test -run='^$$' -bench='$(BENCH)' -benchmem ./...
	go -C test test -run='^$$' -bench='$(BENCH)' -benchtime=$(BENCH_RUNS)x -timeout=180m ./bench

screenshots: tools ## photograph every page into dist/screenshots, and retake the README's picture
	SCREENSHOTS='$(abspath $(DIST))/screenshots' go -C test test -count=1 -timeout=15m ./screenshots
	cp '$(DIST)/screenshots/readme.png' docs/environment.png

lint: ## run go vet, golangci-lint and our own rules of style on every module
	go run ./tools/style cmd pkg test tools
	@set -e; lint=$$($(SANDBOX) tool golangci-lint); \
	for module in $(MODULES); do \
		echo "Linting $$module"; \
		(cd $$module && go vet ./... && "$$lint" run); \
	done

# -e lets tidy pass where a module that only Flux's own tests import cannot be fetched.
generate: ## renew generated files, go.mod and go.sum
	go generate ./...
	go run ./pkg/internal/kube/chartgen
	go mod tidy
	go -C test mod tidy
	go -C test/sandbox/flux mod tidy -e

dist: ## build the archives, the image, the chart, the OLM bundle and their checksums into dist/
	@helm=$$($(SANDBOX) tool helm) && $(RELEASE) -helm "$$helm" dist

image: ## build the image into dist/, or push it: make image IMAGE=registry.example.com/stackbridge PUSH=1
	@$(RELEASE) $(if $(filter 1,$(PUSH)),push-image,image)

push-bundle: ## push the OLM bundle as the image IMAGE-bundle
	@helm=$$($(SANDBOX) tool helm) && $(RELEASE) -helm "$$helm" push-bundle

tools:
	@$(SANDBOX) install

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
FUZZTIME  ?= 10s
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

BUILD  := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X bobbin/internal/version.Bobbin=$(VERSION)'
SHA256 := $(shell command -v sha256sum || echo shasum -a 256)

.PHONY: build demo test test-all lint fuzz bench bench-core dist generate clean help

build: ## Build bin/bobbin, a static binary
	$(BUILD) -o bin/bobbin ./cmd/bobbin

demo: build ## Run a real Spark job on a cluster in one process
	@scripts/demo.sh

test: ## Run the tests, with Hadoop's client, HDFS and both Sparks once each
	@scripts/test.sh

test-all: ## Run the tests, with every combination of Spark, deploy mode and file system; then plant bugs
	@BOBBIN_TEST_ALL=true scripts/test.sh
	@scripts/plant-bugs.sh

lint: ## Check the Go, shell, Python and Java
	@scripts/lint.sh

fuzz: ## Run every fuzz target for FUZZTIME
	@scripts/fuzz.sh $(FUZZTIME)

bench: build ## Measure bobbin and stock YARN side by side; QUEUES=100 adds stock's Capacity Scheduler
ifdef QUEUES
	@STOCK='stock stock-capacity' scripts/bench.sh --queues $(QUEUES) --search 70s --window 15s
else
	@scripts/bench.sh
endif

bench-core: ## Measure the scheduling core alone, and beside YuniKorn's
	@go run -C benchmarks .

dist: ## Pack release tarballs and their checksums into dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=bobbin-$(VERSION)-$$platform; \
		mkdir -p dist/$$name; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/$$name/bobbin ./cmd/bobbin; \
		cp -R LICENSE README.md docs dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(SHA256) *.tar.gz >SHA256SUMS

generate: ## Regenerate the Go code for proto/
	go generate ./...

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' Makefile

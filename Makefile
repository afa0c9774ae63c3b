# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
RUN := tools/vm/run

include tools/package/install.mk
.DEFAULT_GOAL := modules

modules: ## build the modules for the running kernel, or for KDIR=
	@test -e $(KDIR)/Makefile || { \
		echo "sdepot: there are no kernel headers in $(KDIR)."; \
		echo "Run 'apt install linux-headers-$$(uname -r)', or set KDIR=."; exit 1; } >&2
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools: ## build the command, tools/sdepot
	$(MAKE) -C tools/cli

demo: python3 ## boot a stock kernel and show sdepot at work
	@$(RUN) demo

shell: python3 ## open a guest with the modules loaded (KERNEL=6.1, 6.12, 6.12-rt or 7.3)
	@$(RUN) --shell $(KERNEL)

test: python3 ## KUnit in UML, then guest tests on stock 6.1, 6.12, 6.12-rt and 7.3
	@$(RUN) test

test-viewers: python3 ## read real recordings with TraceEvent and the Firefox Profiler
	@$(RUN) viewers

test-all: python3 ## those, then debug kernels, sanitizers, fuzzers, the model check and packages
	@$(RUN) test viewers evidence slow

test-arm64: python3 ## KUnit on arm64
	@$(RUN) kunit-arm64

test-i386: python3 ## KUnit on a 32-bit uniprocessor kernel
	@$(RUN) kunit-i386

test-newest: python3 ## KUnit on the newest kernel source in Debian
	@$(RUN) kunit-newest

mutants: python3 ## put leaks into Debian's drivers, and count those found (KERNEL=6.12 or debug)
	@tools/vm/mutants --kernel $(KERNEL)

bench: python3 ## measure sdepot beside the kernel's own tools
	@$(RUN) bench

lint: python3 ## checkpatch, sparse, W=1, kernel-doc, shellcheck, flake8, mypy, and the check that calls run one way
	@$(RUN) lint

docs: python3 ## build the manual in build/manual
	@$(RUN) lint-manual

clean: ## remove what was built; the cache of kernels stays
	if [ -e $(KDIR)/Makefile ]; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	rm -rf build tools/sdepot

help: ## show this list
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

python3:
	@command -v python3 >/dev/null || $(if $(filter 0,$(shell id -u)),,sudo) \
		sh -c 'apt-get update && apt-get install -y --no-install-recommends python3'

.PHONY: $(shell sed -n 's/^\([a-z0-9-]*\):.*/\1/p' $(MAKEFILE_LIST))

# SPDX-License-Identifier: GPL-2.0
# The depot and the ledger's map, unchanged, as ordinary programs. Every kernel header
# that they include is an empty file here, and shim.h stands for them all.
TOP := ../../..
OUT := $(TOP)/build/userspace
CORE := $(wildcard $(patsubst %,$(TOP)/stackdepot/%/*.c,store table depot))
CORE := $(filter-out %/workqueue.c,$(CORE)) $(TOP)/stackdepot/ledger/map.c
HEADERS := $(wildcard $(patsubst %,$(TOP)/stackdepot/%/*.h,store table depot))
HEADERS += $(wildcard $(TOP)/include/sdepot/*.h) $(TOP)/stackdepot/ledger/map.h
HEADERS += shim.h ../../helpers/stacks.h
STUBS = $(shell sed -n 's|^.include <\(linux/.*\)>|$(OUT)/\1|p' $(CORE) $(HEADERS))
CFLAGS := -g -O2 -Wall -Werror -fno-strict-aliasing -fwrapv -pthread -include shim.h \
	-isystem $(OUT) -I$(TOP)/include
CHECKED := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_RUNS ?= 3000

check: tsan asan map-tsan map-asan fuzz

tsan asan map-tsan map-asan: %: $(OUT)/%
	TSAN_OPTIONS=halt_on_error=1 setarch -R $<
	echo "ok - racing threads under $@"

fuzz: $(OUT)/fuzz
	cd $(OUT) && setarch -R ./fuzz -seed=1 -runs=$(FUZZ_RUNS) -max_len=300 -len_control=0 -verbosity=0 \
		-print_funcs=0
	echo "ok - $(FUZZ_RUNS) fuzzed sequences agree with the model"

scaling: $(OUT)/scaling
	$<

$(OUT)/tsan: FLAGS := race.c -fsanitize=thread
$(OUT)/asan: FLAGS := race.c $(CHECKED)
$(OUT)/map-tsan: FLAGS := map_race.c -fsanitize=thread
$(OUT)/map-asan: FLAGS := map_race.c $(CHECKED)
$(OUT)/fuzz: FLAGS := fuzz.c $(CHECKED) -fsanitize=fuzzer -fno-sanitize-coverage=trace-cmp
$(OUT)/scaling: FLAGS := scaling.c $(if $(filter x86_64,$(shell uname -m)),-mprfchw)

$(OUT)/%: $(CORE) $(HEADERS) $(wildcard *.c) Makefile
	mkdir -p $(sort $(dir $(STUBS)))
	touch $(filter-out %/limits.h,$(STUBS))
	clang $(CFLAGS) $(FLAGS) shim.c $(CORE) -o $@

.PHONY: check tsan asan map-tsan map-asan fuzz scaling

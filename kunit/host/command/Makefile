# SPDX-License-Identifier: GPL-2.0
# Programs that are made of the command's parts.
TOP := ../../..
CLI := $(TOP)/tools/cli
OUT := $(TOP)/build/cli-tests
PARTS := $(wildcard $(CLI)/*/*.c) $(TOP)/build/cli/profile.pb-c.c
FLAGS = -g -I$(CLI) -I$(TOP)/include -I$(TOP)/build/cli \
	$(shell $(MAKE) -s --no-print-directory -C $(CLI) flags)
FUZZ_RUNS ?= 30000

# The command never frees what it interns, so there is no check for leaks.
fuzz: $(OUT)/fuzz
	cd $(OUT) && ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=16 setarch -R ./fuzz -seed=1 \
		-runs=$(FUZZ_RUNS) -max_len=400 -len_control=0 -dict=$(CURDIR)/fuzz.dict 2>log || { tail -n 60 log; exit 1; }
	echo "ok - $(FUZZ_RUNS) fuzzed dumps, suppressions, logs and event streams"

replay: $(OUT)/replay

# Tests that need no guest.
offline: $(OUT)/incidents
	$(OUT)/incidents
	./released.py
	./evidence.py
	./lines.py
	./growth.py
	./scripts.py

$(OUT)/incidents: incidents.c $(addprefix $(TOP)/build/cli/,system/incidents.o system/kmsg.o \
		common/messages.o common/text.o)
	mkdir -p $(OUT)
	$(CC) -Wall -Werror $^ $(FLAGS) -o $@

$(OUT)/fuzz: COMPILE := clang -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-Wl,--wrap=output_write,--wrap=json_open
$(OUT)/replay: COMPILE := cc -O2 -Wno-psabi

$(OUT)/%: %.c $(wildcard $(CLI)/*/*.[ch])
	mkdir -p $(OUT)
	$(COMPILE) $< $(PARTS) $(FLAGS) -o $@

.PHONY: fuzz replay offline

# SPDX-License-Identifier: GPL-2.0
TOP := ../..
OUT := $(TOP)/build/cli
LIBS := glib-2.0 libkmod libdw libprotobuf-c libzstd yajl zlib
PACKAGES := pkg-config libglib2.0-dev libkmod-dev libdw-dev libprotobuf-c-dev protobuf-c-compiler \
	libyajl-dev libzstd-dev zlib1g-dev
# Calls run one way: commands, formats, report, system, common.
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(wildcard *.c */*.c)) $(OUT)/profile.pb-c.o

CFLAGS ?= -O2 -g
FLAGS = -D_GNU_SOURCE -DVERSION='"$(file <$(TOP)/.version)"' -I$(TOP)/tools/cli -I$(OUT) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
	-I$(TOP)/include $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBS)))
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers

../sdepot: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell pkg-config --libs $(LIBS)) -o $@

$(OUT)/%.o: %.c $(wildcard */*.h) $(TOP)/include/sdepot/events.h $(OUT)/profile.pb-c.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(FLAGS) $(WARNINGS) $(CFLAGS) -c $< -o $@

$(OUT)/profile.pb-c.o: $(OUT)/profile.pb-c.c
	$(CC) $(CPPFLAGS) $(FLAGS) $(CFLAGS) -c $< -o $@

$(OUT)/profile.pb-c.c: formats/profile.proto
	@command -v protoc-c >/dev/null && pkg-config --exists $(LIBS) || { \
		echo "sdepot: to build the command, first run 'apt install $(PACKAGES)'." >&2; exit 1; }
	mkdir -p $(OUT)
	protoc-c --proto_path=$(<D) --c_out=$(OUT) $<

# For the tests.
packages:
	@echo $(PACKAGES)

flags: $(OUT)/profile.pb-c.c
	@echo $(filter-out -DVERSION%,$(FLAGS)) $(shell pkg-config --libs $(LIBS))

.PHONY: packages flags

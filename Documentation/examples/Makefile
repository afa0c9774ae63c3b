# SPDX-License-Identifier: GPL-2.0
# An outside driver needs sdepot's headers and its symbol versions. SDEPOT is a
# checkout in which "make" has run for the same kernel.
KDIR ?= /lib/modules/$(shell uname -r)/build
SDEPOT ?= ../..

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) SDEPOT=$(abspath $(SDEPOT)) \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(SDEPOT))/Module.symvers $@

.PHONY: modules clean

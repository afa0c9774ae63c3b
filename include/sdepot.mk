# SPDX-License-Identifier: GPL-2.0
# Include this from a driver's Kbuild file. It finds sdepot's headers, and its symbol
# versions for this kernel: in a checkout, from "make install", or from DKMS.
sdepot-include := $(dir $(lastword $(MAKEFILE_LIST)))
sdepot-symvers := $(firstword $(wildcard $(sdepot-include)../Module.symvers \
	/lib/modules/$(KERNELRELEASE)/updates/sdepot.symvers \
	/var/lib/dkms/sdepot/kernel-$(KERNELRELEASE)-*/module/Module.symvers))

ccflags-y += -I$(sdepot-include)
KBUILD_EXTRA_SYMBOLS += $(sdepot-symvers)

# Or a driver would keep the symbol versions of an older sdepot, and be refused at load.
ifdef KBUILD_EXTMOD
$(KBUILD_EXTMOD)/Module.symvers: $(sdepot-symvers)
endif

# SPDX-License-Identifier: GPL-2.0
# Installation and packages, for the top Makefile.
PREFIX ?= /usr/local
VERSION := $(file <.version)
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)
UPDATES = $(DESTDIR)/lib/modules/$(RELEASE)/updates
SHARE = $(DESTDIR)$(PREFIX)/share
DEPMOD = $(if $(DESTDIR),,depmod -a $(RELEASE))

install: install-modules install-headers install-tools ## install the modules, headers and command (PREFIX=, DESTDIR=)

install-modules: modules
	install -D -m 644 -t $(UPDATES) stackdepot/*.ko
	install -m 644 Module.symvers $(UPDATES)/sdepot.symvers
	$(DEPMOD)

install-headers:
	install -D -m 644 -t $(SHARE)/sdepot/include include/sdepot.mk
	install -D -m 644 -t $(SHARE)/sdepot/include/sdepot include/sdepot/*.h
	install -D -m 644 -t $(SHARE)/sdepot/examples $(addprefix Documentation/examples/,\
		Kbuild Makefile drip.c kettle.c notes.c)

install-tools: tools
	install -D tools/sdepot $(DESTDIR)$(PREFIX)/bin/sdepot
	install -D -m 644 Documentation/sdepot.8 $(SHARE)/man/man8/sdepot.8
	install -D -m 644 tools/cli/completion.bash $(SHARE)/bash-completion/completions/sdepot

uninstall: ## remove what install put there
	rm -f $(addprefix $(UPDATES)/sdepot,.ko _watch.ko _trace.ko .symvers)
	rm -f $(DESTDIR)$(PREFIX)/bin/sdepot $(SHARE)/man/man8/sdepot.8
	rm -f $(SHARE)/bash-completion/completions/sdepot
	rm -rf $(SHARE)/sdepot
	$(DEPMOD)

deb: ## build the Debian packages sdepot and sdepot-dkms, in build/deb
	rm -rf build/deb
	mkdir -p build/deb/sdepot
	tar -c --exclude='*.o' --exclude='*.ko' --exclude='*.mod*' --exclude='.*.cmd' \
		--exclude=features.h --exclude=modules.order --exclude=tools/sdepot \
		.version COPYING CHANGELOG.md README.md Kbuild Makefile Documentation include stackdepot tools | \
		tar -x -C build/deb/sdepot
	cp -r tools/package/debian build/deb/sdepot
	printf 'sdepot (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' tools/package/debian/control)" "$$(date -R)" \
		>build/deb/sdepot/debian/changelog
	cd build/deb/sdepot && dpkg-buildpackage --build=binary --no-sign

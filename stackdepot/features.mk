# SPDX-License-Identifier: GPL-2.0
# Every object waits for features.h, which says what this kernel has. The lists of objects come first.
ccflags-y += -I$(obj)
targets += features.h

quiet_cmd_features = PROBE   $@
      cmd_features = sh $(src)/features.sh $(src) $(objtree)/Module.symvers $(CC) \
	$(filter-out -Wp$(comma)-MMD% -fmax-errors=%,$(c_flags)) \
	$(if $(CONFIG_CC_IS_CLANG),-ferror-limit=0) >$@

$(obj)/features.h: $(addprefix $(src)/,features.sh features.list watch/kernel_headers.h) \
		$(src)/watch/references/kinds.c \
		$(wildcard $(src)/watch/hooks/*.c) $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,features)

$(addprefix $(obj)/,$(sdepot-y) $(sdepot_watch-y) $(sdepot_trace-y)): | $(obj)/features.h

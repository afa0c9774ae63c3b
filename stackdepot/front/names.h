/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_NAMES_H
#define _SDEPOT_NAMES_H

#include <linux/kallsyms.h>

#include "../depot/depot.h"

#define SDEPOT_UNLOADED_MARK	"(unloaded) "
#define SDEPOT_HIDDEN_WORD	"hidden"	/* in the text of a hidden tag */
#define SDEPOT_NAME_LEN		(sizeof(SDEPOT_UNLOADED_MARK) + KSYM_SYMBOL_LEN)

void sdepot_frame_name(const struct sdepot_addrs *addrs, u16 index, char name[SDEPOT_NAME_LEN]);
int sdepot_names_init(void);
void sdepot_names_exit(void);

#endif /* _SDEPOT_NAMES_H */

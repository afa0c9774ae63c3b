/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TEST_PLANTED_H
#define _SDEPOT_TEST_PLANTED_H

#include <linux/printk.h>

/* Log the line that sites() in watching.sh must print for this function. */
#define planted(class, allocator, allocs, bytes) \
	pr_info("planted %s " #class " " #allocator " %d %zu\n", __func__, allocs, (size_t)(bytes))

#endif /* _SDEPOT_TEST_PLANTED_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions that allocate whenever they succeed. */
#ifndef REPORT_ALLOCATORS_H
#define REPORT_ALLOCATORS_H

char *source_name(const char *symbol);
const char *allocators_behind(const char *symbol);

#endif /* REPORT_ALLOCATORS_H */

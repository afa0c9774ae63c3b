/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading memory at an address that may be anything. These calls never fault, sleep or touch
 * a device: they read only RAM, and only through the direct map.
 */
#ifndef _SDEPOT_WATCH_PEEK_H
#define _SDEPOT_WATCH_PEEK_H

#include <linux/mm_types.h>

struct page *page_behind(unsigned long addr);
struct page *page_struct_at(unsigned long addr);
bool page_is_readable(const struct page *page);
const void *direct_alias(unsigned long addr);
bool peek_bytes(void *copy, unsigned long addr, size_t size);
unsigned long peek_word(unsigned long addr);
void peek_string(char *copy, unsigned long addr, size_t size);

/* @from is aligned to four bytes, and so is the size of *@copy. */
#define peek(copy, from) peek_bytes(copy, (unsigned long)(from), sizeof(*(copy)))

#endif /* _SDEPOT_WATCH_PEEK_H */

// SPDX-License-Identifier: GPL-2.0
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "peek.h"

static bool is_mapped_by_page(unsigned long addr)
{
#ifdef MODULES_VADDR
	if (addr >= MODULES_VADDR && addr < MODULES_END)
		return true;
#endif
	return is_vmalloc_addr((void *)addr);
}

/* The page of RAM that a kernel address leads to, or NULL. */
struct page *page_behind(unsigned long addr)
{
	if (virt_addr_valid((void *)addr))
		return pfn_to_online_page(page_to_pfn(virt_to_page((void *)addr)));
	if (is_mapped_by_page(addr)) {
		struct page *page = vmalloc_to_page((void *)addr);

		return page ? page_struct_at((unsigned long)page) : NULL;
	}
	return NULL;
}

/* The struct page that @addr points into, or NULL. */
struct page *page_struct_at(unsigned long addr)
{
#ifdef CONFIG_SPARSEMEM_VMEMMAP
	unsigned long pfn = (addr - (unsigned long)vmemmap) / sizeof(struct page);

	return pfn >> (MAX_PHYSMEM_BITS - PAGE_SHIFT) ? NULL : pfn_to_online_page(pfn);
#else
	/* The memory map is in the direct map, where any address is safe to read. */
	return virt_addr_valid((void *)addr) ? (struct page *)addr : NULL;
#endif
}

/* Reading a page that a hypervisor has taken back, or a poisoned one, can stop the machine. */
bool page_is_readable(const struct page *page)
{
	struct page *plain = (struct page *)page;

#ifdef CONFIG_X86
	/* The direct map covers the legacy devices below 1 MiB too. */
	if (page_to_pfn(page) < PHYS_PFN(SZ_1M))
		return false;
#endif
	/* The page can change under us, and the read that follows does not fault. */
	return !data_race(PageOffline(plain) || PageHWPoison(plain) || PageUnaccepted(plain));
}

/* The address in the direct map of the memory at @addr, or NULL. A struct page is its own. */
const void *direct_alias(unsigned long addr)
{
	struct page *page = page_behind(addr);

	if (page)
		return page_is_readable(page) ? page_address(page) + offset_in_page(addr) : NULL;
	return page_struct_at(addr) ? (void *)addr : NULL;
}

/* Return whether all of it could be read. The sanitizers do not see these reads. */
bool peek_bytes(void *copy, unsigned long addr, size_t size)
{
	const void *from = NULL;
	size_t at, step;

	if (!IS_ALIGNED(addr | size, sizeof(u32)))
		return false;
	step = IS_ALIGNED(addr | size, sizeof(long)) ? sizeof(long) : sizeof(u32);
	pagefault_disable();
	for (at = 0; at < size; at += step, from += step) {
		if (!at || PAGE_ALIGNED(addr + at))
			from = direct_alias(addr + at);
		if (!from)
			goto fault;
		if (step == sizeof(long))
			__get_kernel_nofault(copy + at, from, unsigned long, fault);
		else
			__get_kernel_nofault(copy + at, from, u32, fault);
	}
	pagefault_enable();
	return true;
fault:
	pagefault_enable();
	return false;
}

/* 0 if it cannot be read. */
unsigned long peek_word(unsigned long addr)
{
	unsigned long word;

	return peek(&word, addr) ? word : 0;
}

/* As much of it as fits and can be read. */
void peek_string(char *copy, unsigned long addr, size_t size)
{
	char four[sizeof(u32)];
	size_t i;

	for (i = 0; i + 1 < size && peek(&four, round_down(addr + i, sizeof(u32))); i++) {
		copy[i] = four[(addr + i) % sizeof(u32)];
		if (!copy[i])
			break;
	}
	copy[i] = '\0';
}

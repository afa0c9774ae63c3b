/* SPDX-License-Identifier: GPL-2.0 */
/* Where SLUB keeps what the scan needs. Its structs are private, and differ between kernels. */
#ifndef _SDEPOT_WATCH_SLAB_SLAB_LAYOUT_H
#define _SDEPOT_WATCH_SLAB_SLAB_LAYOUT_H

/* Offsets in bytes, or -1 for a member that this kernel does not have. */
struct slab_layout {
	struct { int cache, freelist; } slab;
	struct { int name, object_size, size, offset, random, cpu_slab; } cache;

	/* The per-CPU arrays of free objects that newer kernels have. */
	struct { int cpu_sheaves, per_node, node; } sheaves_of_cache;
	struct { int main, spare, rcu_free; } cpu_sheaves;
	struct { int in_per_node, in_node, full, empty, partial; } barn;
	struct { int cache, size, objects; } sheaf;

	/* kfree_rcu()'s per-CPU lists of pages. Those being filled are on a @list or, in the past, a @chain. */
	struct { int krc, kstat, spare, list, chain, next; } batches;
};

extern struct slab_layout slab_layout;

int slab_layout_find(void);

#endif /* _SDEPOT_WATCH_SLAB_SLAB_LAYOUT_H */

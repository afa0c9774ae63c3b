// SPDX-License-Identifier: GPL-2.0
/* The watcher's rules, on stacks from Debian's 6.12. Each begins with the tag that it had there. */
#include <kunit/test.h>

/* They are a part of sdepot_watch.ko, which this kernel may be unable to run. */
#include "../../stackdepot/watch/evidence/rules.c"

#define F(frame) "  " frame "\n"

#define ADDRCONF						\
	F("pcpu_alloc_noprof+0x58d/0x800")			\
	F("ipv6_add_dev+0x13a/0x500")				\
	F("addrconf_notify+0x193/0x760")			\
	F("notifier_call_chain+0x5d/0xd0")			\
	F("register_netdevice+0x676/0x7c0")			\
	F("(unloaded) dummy_init_module+0x99/0xff0 [dummy]")

static const struct example {
	const char *name, *stack;
	struct sdepot_origin origin;
	enum excuse excuse;
	bool whole_kernel;
} examples[] = {
	{ "kmalloc",
	  F("(tag 0x102)") F("__kmalloc_cache_noprof+0x244/0x310") F("leak_kmalloc+0x25/0x50 [leaky]"),
	  { SDEPOT_DIRECT, SLAB, 2 } },
	{ "a wrapper",
	  F("(tag 0x103)") F("__kmalloc_node_track_caller_noprof+0x289/0x440") F("kstrdup+0x38/0x70")
	  F("leak_strings+0x1a/0x50 [leaky]"),
	  { SDEPOT_DIRECT, SLAB, 3 } },
	{ "a DMA block",
	  F("(tag 0x502)") F("dma_pool_alloc+0x5/0x200") F("leak_dma_blocks+0x92/0x130 [leaky]"),
	  { SDEPOT_DIRECT, DMA, 2 } },
	{ "a kernel interface",
	  F("(tag 0x107)") F("kmem_cache_alloc_noprof+0x22f/0x2f0") F("__kernfs_new_node+0x5d/0x200")
	  F("kernfs_new_node+0x59/0x80") F("kernfs_create_link+0x77/0x100")
	  F("sysfs_do_create_link_sd+0x63/0xe0") F("__root_device_register+0x87/0xf0")
	  F("leak_dma_blocks+0x32/0x130 [leaky]"),
	  { SDEPOT_INDIRECT, SLAB, 2 } },
	{ "a slab's own pages",
	  F("(tag 0x20f)") F("__alloc_pages_noprof+0x259/0x370") F("alloc_pages_mpol_noprof+0x8f/0x1e0")
	  F("allocate_slab+0x379/0x4e0") F("___slab_alloc+0x7a6/0xbd0")
	  F("kmem_cache_alloc_noprof+0x29e/0x2f0") F("__kernfs_new_node+0x5d/0x200"),
	  { SDEPOT_NESTED, PAGES, 3 } },
	{ "a tree's node",
	  F("(tag 0x107)") F("kmem_cache_alloc_lru_noprof+0x23a/0x300") F("xas_alloc+0xa4/0xc0")
	  F("xas_create+0x24c/0x420") F("xas_store+0x58/0x630") F("__xa_store+0xa6/0x130")
	  F("xa_store+0x2c/0x50") F("leak_trees+0x24/0xb0 [leaky]"),
	  { SDEPOT_CACHED, SLAB, 2 }, EXCUSE_IF_INERT },
	{ "a listener's work", F("(tag 0x406)") ADDRCONF, { SDEPOT_CACHED, PERCPU, 2 }, EXCUSE_IF_HELD },
	{ "the same in the whole kernel", F("(tag 0x400)") ADDRCONF, { SDEPOT_DIRECT, PERCPU, 2 },
	  EXCUSE_NONE, true },

	/* These are made from the first. */
	{ "the driver's own names match no rule",
	  F("(tag 0x102)") F("__kmalloc_cache_noprof+0x244/0x310") F("xa_unregister+0x25/0x50 [leaky]")
	  F("notifier_call_chain+0x5d/0xd0"),
	  { SDEPOT_DIRECT, SLAB, 2 } },
	{ "a stripped driver",
	  F("(tag 0x102)") F("__kmalloc_cache_noprof+0x244/0x310") F("(unloaded) ?"),
	  { SDEPOT_DIRECT, SLAB, 2 } },
	{ "a BPF program on the tracepoint",
	  F("(tag 0x104)") F("? [bpf]") F("__traceiter_kmalloc+0x4d/0x80")
	  F("__kmalloc_cache_noprof+0x244/0x310") F("leak_kmalloc+0x25/0x50 [leaky]"),
	  { SDEPOT_DIRECT, SLAB, 4 } },
	{ "no stack", "", { SDEPOT_DIRECT, UNKNOWN, 1 } },
};

static void name_example(const struct example *example, char *name)
{
	strscpy(name, example->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(example, examples, name_example);

static void a_stack_gets_its_ruling(struct kunit *test)
{
	const struct example *example = test->param_value;
	char *text = kunit_kzalloc(test, strlen(example->stack) + 1, GFP_KERNEL);
	struct ruling ruling;

	KUNIT_ASSERT_NOT_NULL(test, text);
	memcpy(text, example->stack, strlen(example->stack));
	ruling = rules_apply(text, example->whole_kernel);
	KUNIT_EXPECT_EQ(test, ruling.origin.class, example->origin.class);
	KUNIT_EXPECT_EQ(test, ruling.origin.allocator, example->origin.allocator);
	KUNIT_EXPECT_EQ(test, ruling.origin.skip, example->origin.skip);
	KUNIT_EXPECT_EQ(test, ruling.excuse, example->excuse);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_stack_gets_its_ruling, example_gen_params),
	{}
};

static struct kunit_suite rules_suite = { .name = "sdepot_rules", .test_cases = cases };

kunit_test_suite(rules_suite);

// SPDX-License-Identifier: GPL-2.0
/*
 * The rules look at the functions between the allocator and the driver's innermost frame, whose
 * place the stack's tag gives. If all are allocators, the allocation is direct. No rule knows
 * which module is watched.
 */
#include <linux/glob.h>
#include <linux/string.h>

#include "rules.h"

const char * const allocator_names[NR_ALLOCATORS] = {
	[UNKNOWN] = "unknown", [SLAB] = "slab", [PAGES] = "pages", [VMALLOC] = "vmalloc",
	[PERCPU] = "percpu", [DMA] = "dma", [HANDLE] = "handle",
};

enum kind {
	PLAIN,		/* no rule: a kernel interface allocates for its caller */
	WRAPPER,	/* an allocator, or a function that hands its caller plain memory */
	PART,		/* it makes a part of another allocation, which is never shown */
	UNTRACEABLE,	/* EXCUSE_ALWAYS */
	POOL,		/* EXCUSE_IF_HELD */
	OTHERS_WORK,	/* EXCUSE_IF_HELD, unless the whole kernel is watched */
	SHARED,		/* EXCUSE_IF_INERT */
	COUNTED,	/* EXCUSE_IF_USED */
};

#define ANY		~0U
#define FUNCTIONS(...)	((const char * const []){ __VA_ARGS__, NULL })

/*
 * Patterns are globs, for a name without leading underscores, "_noprof" or a compiler's
 * suffix. "a<b" matches b only where it called a. The first match counts.
 */
static const struct rule {
	enum kind kind;
	unsigned int allocators;
	const char * const *functions;
} rules[] = {
	/* An allocator's own backing and bookkeeping, and that of the kernel's sanitizers. */
	{ PART, ANY,
	  FUNCTIONS("slab_alloc", "allocate_slab", "new_slab", "alloc_slab_page", "*_sheaf",
		    "pcs_replace_*", "kmalloc_flags", "refill_objects", "alloc_slab_obj_exts",
		    "memcg_alloc_slab_cgroups", "vfree", "pcpu_balance_*", "execmem_cache_*",
		    "kasan_*", "stack_depot_save*", "create_object", "alloc_object",
		    "mem_pool_alloc", "ref_tracker_alloc") },
	{ PART, BIT(PAGES), FUNCTIONS("kmalloc_large*", "kmalloc_order*") },
	{ PART, ANY & ~BIT(PERCPU), FUNCTIONS("pcpu_alloc") },
	{ PART, BIT(HANDLE), FUNCTIONS("page_pool_*") },
	/* What reclaim and compaction make, for others, to get the driver its pages. */
	{ PART, ANY,
	  FUNCTIONS("alloc_pages_slowpath", "try_to_free_*pages", "try_to_compact_pages",
		    "out_of_memory") },
	/* A slab cache counts as its descriptor. Its other parts last while any alias does. */
	{ PART, ANY,
	  FUNCTIONS("do_kmem_cache_create", "kmem_cache_create<kmem_cache_create_usercopy",
		    "kstrdup*<kmem_cache_create*") },

	/* The page tables of the kernel, a hypervisor and an IOMMU. A leaked domain shows itself. */
	{ UNTRACEABLE, BIT(PAGES),
	  FUNCTIONS("pte_alloc_kernel", "pmd_alloc", "pud_alloc", "p4d_alloc", "change_page_attr*",
		    "vmemmap_alloc_block*", "init_espfix_ap", "iommu_alloc_page*", "iommu_map*",
		    "iommu_group_set_domain*", "alloc_pgtable_page", "arm_lpae_alloc_pages") },

	/* Exceptions to the wide patterns below: mounts and unfinished audit records. */
	{ PLAIN, ANY,
	  FUNCTIONS("alloc_empty_file<path_openat", "vfs_*mount", "vfs_get_tree", "vfs_*_fs_*",
		    "kmem_cache_alloc<audit_log_start") },

	/* Pools that are filled ahead of need, for whoever comes next. */
	{ POOL, ANY,
	  FUNCTIONS("radix_tree_preload", "idr_preload", "alloc_vmap_area", "new_vmap_block",
		    "kmalloc*<vm_map_ram", "page_frag_*", "alloc_pages*<napi_alloc_skb",
		    "skb_page_frag_refill", "mempool_alloc", "fill_pool", "debug_objects_fill_pool",
		    "kvfree_call_rcu", "*refill_skbs", "netpoll_setup", "ttm_pool_alloc",
		    "get_insn_slot", "execmem_alloc*", "free_iova_fast") },
	/* What the calling process keeps until it ends. */
	{ POOL, ANY,
	  FUNCTIONS("handle_mm_fault", "pte_alloc", "split_vma", "alloc_perf_context",
		    "alloc_pipe_info", "alloc_io_context", "ioc_find_get_icq", "expand_files",
		    "prepare_creds") },
	/* The caches of file systems. */
	{ POOL, ANY,
	  FUNCTIONS("filemap_alloc_folio", "filemap_get_folio*", "filemap_add_folio",
		    "page_cache_ra_*", "do_read_cache_*", "shmem_get_folio*", "lookup_slow",
		    "d_alloc_parallel", "lookup_one_qstr_excl", "locks_get_lock_context") },

	/* The nodes of a tree. Those of the driver's own tree are lost when it goes. */
	{ SHARED, BIT(SLAB),
	  FUNCTIONS("xa_*", "xas_*", "idr_*", "ida_*", "radix_tree_*", "mas_*", "mtree_*") },
	/* Shared tables that only grow. */
	{ SHARED, ANY,
	  FUNCTIONS("net_alloc_generic", "net_assign_generic", "kmalloc*<ops_init",
		    "sysfs_*<kmem_cache_create*", "kmem_cache_alias", "get_unbound_pool",
		    "blkg_alloc", "blkg_create", "memcg_list_lru_alloc", "expand_one_shrinker_info",
		    "expand_shrinker_info") },
	/* What a subsystem sets up for itself when a driver first comes by. */
	{ SHARED, ANY,
	  FUNCTIONS("ima_*", "ipmi_init_msghandler", "kobject_create_and_add<module_add_driver",
		    "fib_new_table", "fib6_new_table", "fib_unmerge", "trace_array_init_printk",
		    "parport_daisy_init") },
	/* What a device, an interrupt, a console or the firmware keeps from its first use on. */
	{ SHARED, ANY,
	  FUNCTIONS("msi_setup_device_data", "msi_create_device_irq_domain",
		    "device_wakeup_enable", "wakeup_sysfs_add", "mp_map_pin_to_irq",
		    "register_irq_proc", "do_take_over_console", "vc_do_resize",
		    "acpi_ns_evaluate", "acpi_install_*_handler*", "dev_pm_qos_constraints_allocate",
		    "fw_add_devm_name", "dev_activate", "iommu_dma_*msi*", "iommu_map*",
		    "iommu_group_set_domain*") },
	/* SELinux's caches of decisions and labels. */
	{ SHARED, ANY, FUNCTIONS("avc_*", "sel_net*_sid*", "sidtab_context_to_sid") },

	/* A route, and a slab cache that a subsystem may share among its drivers. */
	{ COUNTED, ANY,
	  FUNCTIONS("ip_route_output*", "ip_route_input*", "ip6_pol_route*",
		    "kmem_cache_create*<[!k]*") },

	/* What unregistering allocates for the remaining users, such as a shorter hook array. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("*unregister*", "*deregister*", "nf_hook_entries_try_*", "igmp*_group_dropped") },
	/*
	 * What listeners allocate for an event. If it announces an object, that object's own
	 * allocation still shows a leak.
	 */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("*notifier_call_chain*", "cpuhp_invoke_callback", "fsnotify", "input_pass_values",
		    "send_signal_locked") },
	/* What another driver or a file system makes of the data that it is handed. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("submit_bio*", "blk_flush_plug", "dev_queue_xmit", "dev_hard_start_xmit",
		    "path_openat", "kernel_write*", "kernel_read", "vfs_*",
		    "notify_change", "iterate_dir", "*_read_iter", "*_write_iter", "*_splice_read",
		    "*_splice_write", "*_llseek", "*_fallocate", "*_sync_file", "*_fsync",
		    "do_writepages", "mtd_read*", "mtd_write*", "mtd_erase", "console_flush_*") },
	/* A file system's allocations, when a tail call has left no VFS frame on the stack. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("ext4_*", "xfs_*", "btrfs_*", "f2fs_*", "shmem_create", "shmem_mk*") },
	/* What the network stack allocates for a packet, and messages that are yet to be read. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("netif_receive_skb*", "nf_hook_slow", "inet_getpeer", "neigh_create",
		    "kobject_uevent_env", "rtmsg_ifinfo*", "netlink_broadcast*", "audit_log*",
		    "regulatory_hint*") },
	/* The exceptions to a route that an ICMP error teaches the kernel. */
	{ OTHERS_WORK, ANY, FUNCTIONS("ip*_rt_update_pmtu", "ip_do_redirect", "rt6_do_redirect") },
	/* What can outlast a connection: traffic, port, other end. A leaked socket shows itself. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("tcp_connect", "tcp_send*", "tcp_write_xmit", "tcp_v[46]_do_rcv", "tcp_close",
		    "inet_hash_connect", "inet_csk_get_port", "inet_bhash2_update_saddr",
		    "unix_stream_connect", "unix_*_send*") },
	/* A page pool's XDP id, and the table of those ids. A leaked pool is reported itself. */
	{ OTHERS_WORK, ANY, FUNCTIONS("xdp_reg_mem_model") },
	/* The rings that another driver makes anew when its network card is set up otherwise. */
	{ OTHERS_WORK, ANY, FUNCTIONS("dev_set_mtu*", "netif_set_mtu*", "netdev_update_features") },
	/* A USB device's endpoints, and its host's rings and spare descriptors for them. */
	{ OTHERS_WORK, ANY,
	  FUNCTIONS("usb_hcd_submit_urb", "usb_set_interface", "usb_alloc_streams",
		    "usb_reset_configuration", "usb_reset_device") },

	/* The ways from an allocator to our hooks, and other tracers' frames that have no name. */
	{ WRAPPER, ANY, FUNCTIONS("traceiter_*", "trace_*alloc*", "[?]", "ftrace_*") },
	{ WRAPPER, ANY,
	  FUNCTIONS("kmalloc*", "do_kmalloc*", "kzalloc*", "kcalloc*", "krealloc*", "do_krealloc",
		    "kmem_cache_alloc*", "kvmalloc*", "kvrealloc*", "vmalloc*", "vzalloc*",
		    "vcalloc*", "vrealloc*", "alloc_pages*", "alloc_frozen_pages*", "get_free_pages",
		    "get_zeroed_page", "folio_alloc*", "pcpu_alloc", "alloc_percpu*", "kstrdup*",
		    "kstrndup", "kmemdup*", "kvmemdup", "kasprintf", "kvasprintf*", "memdup_user*",
		    "vmemdup_user", "strndup_user", "bitmap_alloc*", "bitmap_zalloc*",
		    "alloc_cpumask_var*", "devm_kmalloc", "devm_krealloc", "devm_kmemdup",
		    "devm_kstrdup*", "devm_k*asprintf", "devm_get_free_pages", "devm_alloc_percpu",
		    "devres_alloc_node", "alloc_skb", "netdev_alloc_skb", "napi_alloc_skb",
		    "build_skb", "napi_build_skb", "slab_build_skb", "dma_alloc_*", "dma_pool_alloc",
		    "cma_alloc") },
};

static enum kind kind_of(const char *callee, const char *function, enum allocator allocator)
{
	const char * const *pattern;
	const struct rule *rule;
	char call[128];

	snprintf(call, sizeof(call), "%s<%s", callee, function);
	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		for (pattern = rule->functions; *pattern && rule->allocators & BIT(allocator);
		     pattern++)
			if (glob_match(*pattern, strchr(*pattern, '<') ? call : function))
				return rule->kind;
	return PLAIN;
}

/* Cut a line of a stack down to the name that the rules know. */
static const char *function_in(char *line)
{
	char *suffix;

	line = skip_spaces(line);
	line += str_has_prefix(line, "(unloaded) ");
	line[strcspn(line, "+. ")] = '\0';
	suffix = strstr(line, "_noprof");
	if (suffix)
		*suffix = '\0';
	return line + strspn(line, "_");
}

static enum excuse excuse_of(enum kind kind, bool whole_kernel)
{
	switch (kind) {
	case UNTRACEABLE:
		return EXCUSE_ALWAYS;
	case POOL:
		return EXCUSE_IF_HELD;
	case OTHERS_WORK:
		return whole_kernel ? EXCUSE_NONE : EXCUSE_IF_HELD;
	case SHARED:
		return EXCUSE_IF_INERT;
	case COUNTED:
		return whole_kernel ? EXCUSE_NONE : EXCUSE_IF_USED;
	default:
		return EXCUSE_NONE;
	}
}

/* @text is a watch's stack from sdepot_snprint(), and is changed. */
struct ruling rules_apply(char *text, bool whole_kernel)
{
	struct ruling ruling = { .origin.skip = 1, .is_direct = true };
	const char *function = "", *line = strsep(&text, "\n");
	union stack_tag tag = {};
	bool is_part = false;
	unsigned int depth;

	if (sscanf(line, " (%*s %hx)", &tag.value) != 1)
		tag.value = 0;
	ruling.origin.allocator = tag.allocator < NR_ALLOCATORS ? tag.allocator : UNKNOWN;
	for (depth = 1; depth != tag.depth && text && *text; depth++) {
		const char *callee = function;
		enum kind kind;

		function = function_in(strsep(&text, "\n"));
		kind = kind_of(callee, function, tag.allocator);
		is_part |= kind == PART;
		ruling.is_direct &= kind == WRAPPER && tag.allocator != HANDLE;
		ruling.origin.skip += ruling.is_direct;
		ruling.excuse = max(ruling.excuse, excuse_of(kind, whole_kernel));
	}
	/* With no module to act for, the kernel asks for all its memory itself. */
	ruling.is_direct |= whole_kernel;
	ruling.origin.class = is_part	       ? SDEPOT_NESTED :
			      ruling.excuse    ? SDEPOT_CACHED :
			      ruling.is_direct ? SDEPOT_DIRECT : SDEPOT_INDIRECT;
	return ruling;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Whose an allocation is, judged by the functions between the allocator and the watched
 * module's first frame. If all are allocators, it is direct. Otherwise it is indirect,
 * unless a rule says better. No rule knows which module is watched.
 */
#include <linux/glob.h>
#include <linux/string.h>

#include "watch.h"

const char * const watch_allocators[NR_ALLOCATORS] = {
	[UNKNOWN] = "unknown", [SLAB] = "slab", [PAGES] = "pages", [VMALLOC] = "vmalloc",
	[PERCPU] = "percpu", [DMA] = "dma", [HANDLE] = "handle",
};

#define ANY		~0U
#define THEIRS		(SDEPOT_NESTED + 1)	/* others' work: cached, unless all are watched */
#define TREE		(SDEPOT_NESTED + 2)	/* indirect if the driver called it, else cached */
#define FUNCTIONS(...)	((const char * const []){ __VA_ARGS__, NULL })

/*
 * Patterns are globs, for a name without leading underscores, "_noprof" or a compiler's
 * suffix. "a<b" matches b only where it called a.
 */
static const struct rule {
	unsigned int class;
	unsigned int allocators;
	const char * const *functions;
} rules[] = {
	/* An allocator's own backing and bookkeeping, and that of the kernel's sanitizers. */
	{ SDEPOT_NESTED, ANY,
	  FUNCTIONS("slab_alloc", "allocate_slab", "new_slab", "alloc_slab_page",
		    "alloc_slab_obj_exts", "memcg_alloc_slab_cgroups", "vmalloc_node_range",
		    "vmalloc_area_node", "kasan_populate_vmalloc*", "kasan_alloc_module_shadow",
		    "kasan_save_stack", "stack_depot_save*", "create_object", "alloc_object",
		    "mem_pool_alloc", "ref_tracker_alloc", "vfree") },
	{ SDEPOT_NESTED, BIT(PAGES), FUNCTIONS("kmalloc_large*", "kmalloc_order*") },
	{ SDEPOT_NESTED, ANY & ~BIT(PERCPU), FUNCTIONS("pcpu_alloc") },
	{ SDEPOT_NESTED, ANY & ~BIT(DMA), FUNCTIONS("dma_pool_alloc") },
	/* A DMA mapping counts as a handle, unless its memory counts, or it is the IOMMU's own. */
	{ SDEPOT_NESTED, ANY, FUNCTIONS("alloc_iova_fast<iommu_dma_*") },
	{ SDEPOT_NESTED, BIT(HANDLE),
	  FUNCTIONS("dma_alloc_*", "iommu_dma_alloc*", "page_pool_*",
		    "iommu_create_device_direct_mappings") },
	/* What reclaim and compaction make, for others, to get the driver its pages. */
	{ SDEPOT_NESTED, ANY,
	  FUNCTIONS("alloc_pages_slowpath", "try_to_free_*pages", "try_to_compact_pages",
		    "out_of_memory") },
	/* A slab cache counts as its descriptor. Its other parts last while any alias does. */
	{ SDEPOT_NESTED, ANY,
	  FUNCTIONS("do_kmem_cache_create", "kmem_cache_create<kmem_cache_create_usercopy",
		    "kstrdup*<kmem_cache_create*") },

	/* Exceptions to the wide patterns below: files, mounts and unfinished audit records. */
	{ SDEPOT_INDIRECT, ANY,
	  FUNCTIONS("alloc_empty_file<path_openat", "vfs_*mount", "vfs_get_tree", "vfs_*_fs_*",
		    "kmem_cache_alloc<audit_log_start") },

	/* Pools that are filled ahead of need, for whoever comes next. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("radix_tree_preload", "idr_preload", "alloc_vmap_area",
		    "new_vmap_block", "kmalloc*<vm_map_ram", "napi_skb_cache_get",
		    "page_frag_alloc*", "page_frag_cache_refill", "alloc_pages*<napi_alloc_skb",
		    "skb_page_frag_refill", "fill_pool", "debug_objects_fill_pool",
		    "kvfree_call_rcu", "refill_skbs", "ttm_pool_alloc", "get_insn_slot") },
	/* The nodes of a tree, which is the driver's own or else a subsystem's shared table. */
	{ TREE, BIT(SLAB),
	  FUNCTIONS("xa_*", "xas_*", "idr_*", "ida_*", "radix_tree_*", "mas_*", "mtree_*") },
	/* Shared tables that only grow. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("net_alloc_generic", "net_assign_generic", "kmalloc*<ops_init",
		    "sysfs_*<kmem_cache_create*", "kmem_cache_alias", "get_unbound_pool",
		    "blkg_alloc", "blkg_create", "memcg_list_lru_alloc", "expand_one_shrinker_info",
		    "expand_shrinker_info", "pte_alloc_kernel", "pmd_alloc", "pud_alloc",
		    "p4d_alloc", "change_page_attr*") },
	/* What a subsystem sets up for itself when a driver first comes by. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("ima_*", "ipmi_init_msghandler", "kobject_create_and_add<module_add_driver",
		    "crypto_get_default_rng", "fib_new_table", "fib6_new_table", "fib_unmerge",
		    "trace_array_init_printk", "apei_get_debugfs_dir", "parport_daisy_init") },
	/* What a device, an interrupt, a console or the firmware keeps from its first use on. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("msi_setup_device_data", "msi_create_device_irq_domain",
		    "device_wakeup_enable", "wakeup_sysfs_add", "mp_map_pin_to_irq",
		    "register_irq_proc", "do_take_over_console", "vc_do_resize",
		    "acpi_ns_evaluate", "dev_pm_qos_constraints_allocate", "fw_add_devm_name",
		    "dev_activate", "iommu_dma_prepare_msi") },
	/* An IOMMU's page tables and spare addresses. A leaked domain shows itself. */
	{ SDEPOT_CACHED, ANY & ~BIT(HANDLE),
	  FUNCTIONS("iommu_map", "iommu_group_set_domain*", "free_iova_fast") },
	/* A slab cache that a subsystem makes for all its drivers, when the first one comes. */
	{ SDEPOT_CACHED, ANY, FUNCTIONS("kmem_cache_create*<[!k]*") },
	/* SELinux's caches of decisions and labels. */
	{ SDEPOT_CACHED, ANY, FUNCTIONS("avc_*", "sel_net*_sid*", "sidtab_context_to_sid") },
	/* What the calling process keeps until it ends. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("handle_mm_fault", "pte_alloc", "split_vma", "alloc_perf_context",
		    "alloc_pipe_info", "alloc_io_context", "ioc_find_get_icq", "expand_files") },
	{ SDEPOT_CACHED, BIT(SLAB), FUNCTIONS("mmu_notifier_register") },
	/* The caches of file systems. */
	{ SDEPOT_CACHED, ANY,
	  FUNCTIONS("filemap_alloc_folio", "filemap_get_folio", "filemap_add_folio",
		    "page_cache_ra_*", "do_read_cache_*", "shmem_get_folio*", "lookup_slow",
		    "d_alloc_parallel", "locks_get_lock_context") },

	/* What taking something back leaves for the others, such as a shorter list of hooks. */
	{ THEIRS, ANY,
	  FUNCTIONS("*unregister*", "*deregister*", "nf_hook_entries_try_*", "igmp*_group_dropped") },
	/* What others make of an event. If that is the coming of an object, a leak of it shows. */
	{ THEIRS, ANY,
	  FUNCTIONS("*notifier_call_chain*", "cpuhp_invoke_callback", "fsnotify", "input_pass_values",
		    "send_signal_locked") },
	/* What another driver or a file system makes of the data that it is handed. */
	{ THEIRS, ANY,
	  FUNCTIONS("submit_bio*", "blk_flush_plug", "dev_queue_xmit", "dev_hard_start_xmit",
		    "path_openat", "kernel_write*", "kernel_read", "vfs_*",
		    "notify_change", "iterate_dir", "*_read_iter", "*_write_iter", "*_splice_read",
		    "*_splice_write", "*_llseek", "*_fallocate", "*_sync_file", "*_fsync",
		    "do_writepages", "mtd_read*", "mtd_write*", "mtd_erase", "console_flush_all") },
	/* Likewise where the VFS has jumped to the file system, and left no frame. */
	{ THEIRS, ANY,
	  FUNCTIONS("ext4_*", "xfs_*", "btrfs_*", "f2fs_*", "shmem_create", "shmem_mk*") },
	/* What the network stack makes of a packet or a route, and news that awaits its reader. */
	{ THEIRS, ANY,
	  FUNCTIONS("netif_receive_skb*", "ip_route_output*", "ip_route_input*", "ip6_pol_route",
		    "nf_hook_slow", "inet_getpeer", "neigh_create", "kobject_uevent_env",
		    "rtmsg_ifinfo*", "netlink_broadcast*", "audit_log*", "regulatory_hint*") },
	/* What can outlast a connection: traffic, port, other end. A leaked socket shows itself. */
	{ THEIRS, ANY,
	  FUNCTIONS("tcp_connect", "tcp_send*", "tcp_write_xmit", "tcp_v[46]_do_rcv", "tcp_close",
		    "inet_hash_connect", "inet_csk_get_port", "inet_bhash2_update_saddr",
		    "unix_stream_connect", "unix_*_send*") },
	/* Likewise the id of a page pool, and the table of them. */
	{ THEIRS, ANY, FUNCTIONS("xdp_reg_mem_model") },
	/* The rings that another driver makes anew when its network card is set up otherwise. */
	{ THEIRS, ANY, FUNCTIONS("dev_set_mtu*", "netdev_update_features") },
	/* A USB device's endpoints, and its host's rings and spare descriptors for them. */
	{ THEIRS, ANY,
	  FUNCTIONS("usb_hcd_submit_urb", "usb_set_interface", "usb_alloc_streams",
		    "usb_reset_configuration", "usb_reset_device") },

	/* Our own frames, and the ways that they are reached. */
	{ SDEPOT_DIRECT, ANY,
	  FUNCTIONS("took_*", "on_kmalloc", "on_kmem_cache_alloc", "on_mm_page_alloc",
		    "on_percpu_alloc_percpu", "*_returns", "traceiter_*", "trace_*alloc*",
		    "*rethook_*", "kretprobe_*", "trampoline_handler") },
	/* Allocators, and wrappers that hand their caller plain memory. */
	{ SDEPOT_DIRECT, ANY,
	  FUNCTIONS("kmalloc*", "do_kmalloc*", "kzalloc*", "kcalloc*", "krealloc*", "do_krealloc",
		    "kmem_cache_alloc*", "kvmalloc*", "kvrealloc*", "vmalloc*", "vzalloc*",
		    "vcalloc*", "vrealloc*", "alloc_pages*", "get_free_pages", "get_zeroed_page",
		    "folio_alloc*", "pcpu_alloc", "alloc_percpu*", "kstrdup*", "kstrndup",
		    "kmemdup*", "kvmemdup", "kasprintf", "kvasprintf*", "memdup_user*",
		    "vmemdup_user", "strndup_user", "bitmap_alloc*", "bitmap_zalloc*",
		    "alloc_cpumask_var*", "devm_kmalloc", "devm_krealloc", "devm_kmemdup",
		    "devm_kstrdup*", "devm_k*asprintf", "devm_get_free_pages", "devm_alloc_percpu",
		    "devres_alloc_node", "alloc_skb", "netdev_alloc_skb", "napi_alloc_skb",
		    "build_skb", "napi_build_skb", "slab_build_skb", "dma_alloc_attrs",
		    "dma_direct_alloc*", "iommu_dma_alloc*") },
};

/* The class of the first rule for @function, else SDEPOT_INDIRECT. */
static unsigned int judge(const char *callee, const char *function, enum watch_allocator allocator)
{
	const char * const *pattern;
	const struct rule *rule;
	char call[128];

	snprintf(call, sizeof(call), "%s<%s", callee, function);
	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		for (pattern = rule->functions; *pattern && rule->allocators & BIT(allocator);
		     pattern++)
			if (glob_match(*pattern, strchr(*pattern, '<') ? call : function))
				return rule->class;
	return SDEPOT_INDIRECT;
}

/* Cut a line of a stack down to the name that rules know. Set @module to its own, or "". */
static const char *parse_frame(char *line, const char **module)
{
	char *bracket = strrchr(line, '['), *suffix;

	*module = bracket ? bracket + 1 : "";
	if (bracket)
		*strchrnul(bracket, ']') = '\0';
	line = skip_spaces(line);
	line += str_has_prefix(line, "(unloaded) ");
	line[strcspn(line, "+. ")] = '\0';
	suffix = strstr(line, "_noprof");
	if (suffix)
		*suffix = '\0';
	return line + strspn(line, "_");
}

struct sdepot_origin watch_classify(const struct sdepot_tracker *tracker, char *text)
{
	const struct watch *watch = container_of(tracker, struct watch, tracker);
	struct sdepot_origin origin = { SDEPOT_DIRECT };
	const char *function = "", *module;
	bool in_allocator = true, is_node = false;
	char *line;

	while ((line = strsep(&text, "\n")) && *line) {
		const char *callee = function;
		unsigned int class;

		function = parse_frame(line, &module);
		if (!strcasecmp(module, watch->name))
			break;
		if (!origin.allocator && str_has_prefix(function, "took_"))
			origin.allocator = max(0, match_string(watch_allocators, NR_ALLOCATORS,
							       function + strlen("took_")));

		class = judge(callee, function, origin.allocator);
		is_node |= in_allocator && class == TREE;
		in_allocator &= class == SDEPOT_DIRECT;
		origin.skip += in_allocator;
		if (class == TREE || (class == SDEPOT_DIRECT && origin.allocator == HANDLE))
			class = SDEPOT_INDIRECT;
		else if (is_node && class != SDEPOT_NESTED)
			class = SDEPOT_CACHED;
		else if (class == THEIRS)
			class = watch->whole_kernel ? SDEPOT_INDIRECT : SDEPOT_CACHED;
		/* With no module to act for, the kernel asks for all its memory itself. */
		if (class != SDEPOT_INDIRECT || !watch->whole_kernel)
			origin.class = max_t(u8, origin.class, class);
	}
	return origin;
}

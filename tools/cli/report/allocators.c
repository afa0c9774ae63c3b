// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <string.h>

#include "report/allocators.h"

#define FUNCTIONS(...)	((const char * const []){ __VA_ARGS__, NULL })

/*
 * Patterns are globs for a source_name(), and the first match counts. A function that may take
 * from a pool, as mempool_alloc() and ida_alloc() do, has no place here: it can run unseen.
 */
static const struct {
	const char *allocators;
	const char * const *functions;
} table[] = {
	{ NULL, FUNCTIONS("kmalloc_size_roundup", "vmalloc_to_*", "vmalloc_dump_obj") },
	{ "slab pages",
	  FUNCTIONS("kmalloc*", "krealloc*", "kmem_cache_alloc*", "kstrdup", "kstrndup", "kmemdup*",
		    "kasprintf", "kvasprintf", "memdup_user*", "strndup_user", "bitmap_alloc*",
		    "bitmap_zalloc*", "alloc_cpumask_var*", "devm_kmalloc", "devm_krealloc",
		    "devm_kmemdup", "devm_kstrdup", "devm_k*asprintf", "devres_alloc_node", "alloc_skb",
		    "netdev_alloc_skb", "build_skb") },
	{ "slab vmalloc", FUNCTIONS("kvmalloc*", "kvrealloc*", "kvmemdup", "vmemdup_user") },
	{ "vmalloc", FUNCTIONS("vmalloc*", "vzalloc*", "vcalloc*", "vrealloc*") },
	{ "pages",
	  FUNCTIONS("alloc_pages*", "get_free_pages", "get_zeroed_page", "folio_alloc*",
		    "devm_get_free_pages") },
	{ "percpu", FUNCTIONS("pcpu_alloc", "alloc_percpu*", "devm_alloc_percpu") },
	{ "dma pages", FUNCTIONS("dma_alloc_*", "dma_pool_alloc") },
	/* Interfaces that hand the driver a new object. */
	{ "", FUNCTIONS("alloc_netdev_mqs", "*alloc_etherdev_mqs", "alloc_candev_mqs", "alloc_workqueue*",
			"kmem_cache_create*", "dma_pool_create", "dmam_alloc_attrs", "dmam_pool_create",
			"mempool_create*", "page_pool_create*", "skb_copy", "skb_copy_expand",
			"pskb_copy_fclone", "sock_alloc_send_pskb", "sk_alloc", "usb_alloc_urb",
			"kfifo_alloc*", "sg_alloc_table*", "bio_kmalloc", "blk_alloc_disk",
			"blk_mq_alloc_disk", "blk_mq_alloc_tag_set", "scsi_host_alloc",
			"*input_allocate_device", "platform_device_alloc", "cdev_alloc",
			"kobject_create_and_add", "class_create", "device_create", "tty_alloc_driver",
			"crypto_alloc_*", "ieee80211_alloc_hw_nm", "wiphy_new_nm", "hid_allocate_device",
			"*iio_device_alloc", "video_device_alloc", "framebuffer_alloc", "snd_card_new",
			"*mdiobus_alloc_size", "spi_alloc_controller", "mmc_alloc_host") },
};

/* Without leading underscores and "_noprof". */
char *source_name(const char *symbol)
{
	char *name = g_strdup(symbol + strspn(symbol, "_"));

	if (g_str_has_suffix(name, "_noprof"))
		name[strlen(name) - strlen("_noprof")] = '\0';
	return name;
}

/* Return the allocators that a dump may name for it, "" for an interface, or NULL for neither. */
const char *allocators_behind(const char *symbol)
{
	g_autofree char *name = source_name(symbol);

	for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
		for (const char * const *pattern = table[i].functions; *pattern; pattern++)
			if (g_pattern_match_simple(*pattern, name))
				return table[i].allocators;
	return NULL;
}

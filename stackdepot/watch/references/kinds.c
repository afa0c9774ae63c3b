// SPDX-License-Identifier: GPL-2.0
/* To follow another kind of reference, add a KIND, and a row for each call that takes or puts it. */
#include <linux/clk.h>
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/iommu.h>
#include <linux/iova.h>
#include <linux/mmu_notifier.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/netdevice.h>
#include <linux/nls.h>
#include <linux/of.h>
#include <linux/path.h>
#include <linux/pci.h>
#include <linux/pid.h>
#include <linux/pm_runtime.h>
#include <linux/regulator/consumer.h>

#include "../peek.h"
#include "kinds.h"

/* Only differences between counts matter, so the low half of a long will do. */
static long count_at(unsigned long addr)
{
	int count;

	return peek(&count, addr) ? count : NO_COUNT;
}

#define COUNT(kind, type, member)					\
static long count_##kind(unsigned long object)				\
{									\
	return count_at(object + offsetof(type, member));		\
}

COUNT(device, struct device, kobj.kref)
COUNT(file, struct file, FILE_COUNT)
COUNT(dentry, struct dentry, d_lockref.count)
COUNT(inode, struct inode, i_count)
COUNT(pid, struct pid, count)
COUNT(task, struct task_struct, usage)
#ifdef CONFIG_MODULE_UNLOAD
COUNT(module, struct module, refcnt)
#else
#define count_module NULL
#endif
#ifdef CONFIG_PM
COUNT(pm, struct device, power.usage_count)
#else
#define count_pm NULL
#endif
#ifdef CONFIG_OF_DYNAMIC
COUNT(node, struct device_node, kobj.kref)
#endif

static long count_netdev(unsigned long object)
{
#ifdef CONFIG_PCPU_DEV_REFCNT
	unsigned long percpu = peek_word(object + offsetof(struct net_device, pcpu_refcnt));
	int cpu, sum = 0;

	for_each_possible_cpu(cpu)
		sum += count_at(percpu + per_cpu_offset(cpu));
	return percpu ? sum : NO_COUNT;
#else
	return count_at(object + offsetof(struct net_device, dev_refcnt));
#endif
}

static void name_of_device(unsigned long object, char name[OBJECT_NAME_LEN])
{
	peek_string(name, peek_word(object + offsetof(struct device, kobj.name)), OBJECT_NAME_LEN);
}

static void name_of_module(unsigned long object, char name[OBJECT_NAME_LEN])
{
	peek_string(name, object + offsetof(struct module, name), OBJECT_NAME_LEN);
}

static void name_of_netdev(unsigned long object, char name[OBJECT_NAME_LEN])
{
	peek_string(name, object + offsetof(struct net_device, name), IFNAMSIZ);
}

#define KIND(kind, ...) const struct reference_kind kind##_kind = { #kind, __VA_ARGS__ }

static KIND(device, .count = count_device, .name_of = name_of_device);
KIND(module, .count = count_module, .name_of = name_of_module);
/* Others' references to a watched module are counted apart from those that it takes itself. */
const struct reference_kind module_use_kind = { "module", .count = count_module, .name_of = name_of_module };
KIND(netdev, .count = count_netdev, .name_of = name_of_netdev, .has_inline_put = true);
static KIND(file, .count = count_file);
static KIND(dma_buf, .count = count_file);
static KIND(path, .count = count_dentry);
static KIND(mount);
static KIND(inode, .count = count_inode);
static KIND(pid, .count = count_pid);
static KIND(task, .count = count_task, .has_inline_put = true, .peers_hold_none = true);
static KIND(runtime_pm, .count = count_pm, .name_of = name_of_device, .is_lent = true);
static KIND(clock_prepare, .outlives = true);
static KIND(clock_enable, .outlives = true);
static KIND(regulator_enable, .outlives = true);
KIND(ida);
#ifdef CONFIG_OF_DYNAMIC
static KIND(of_node, .count = count_node);
#endif
/* A mapping behind an IOMMU keeps a struct iova, which mostly comes from a cache. */
static KIND(dma_mapping, .is_handle = true, .size = sizeof(struct iova));
/* An MMU notifier has no size here, since the mm_struct that it keeps alive is shared. */
static __maybe_unused KIND(mmu_notifier, .is_handle = true);
KIND(notifier, .is_handle = true);

#define OBJECT(name, expression)						\
static unsigned long name(const unsigned long *args, unsigned long result)	\
{										\
	return (unsigned long)(expression);					\
}

#define ARG(n, type) ((type *)args[n])

OBJECT(returned, IS_ERR_VALUE(result) ? 0 : result)
OBJECT(first, IS_ERR_VALUE(args[0]) ? 0 : args[0])
OBJECT(second, args[1])
OBJECT(first_if_0, (int)result ? 0 : args[0])
OBJECT(second_if_0, (int)result ? 0 : args[1])
OBJECT(first_if_true, (u8)result ? args[0] : 0)
OBJECT(of_returned_pci, result ? &((struct pci_dev *)result)->dev : NULL)
OBJECT(of_returned_table, result ? ((struct nls_table *)result)->owner : NULL)
OBJECT(of_path, ARG(0, struct path)->dentry)
OBJECT(of_third_path, (int)result ? NULL : ARG(2, struct path)->dentry)
OBJECT(of_fourth_path, (int)result ? NULL : ARG(3, struct path)->dentry)
OBJECT(of_returned_buffer, IS_ERR_VALUE(result) ? NULL : ((struct dma_buf *)result)->file)
OBJECT(of_buffer, args[0] ? ARG(0, struct dma_buf)->file : NULL)
OBJECT(if_counting, args[1] & RPM_GET_PUT ? args[0] : 0)
OBJECT(first_if_positive, (int)result > 0 ? args[0] : 0)

/* Each device has DMA addresses of its own. A list is one range, known by its first address. */
#define MAPPING(addr) ((unsigned long)(args[0] * GOLDEN_RATIO_PRIME + (addr)) << 3)

OBJECT(returned_mapping, result == (unsigned long)DMA_MAPPING_ERROR ? 0 : MAPPING(result))
OBJECT(mapping, MAPPING(args[1]))
OBJECT(list_if_any, (int)result ? MAPPING(sg_dma_address(ARG(1, struct scatterlist))) : 0)
OBJECT(table_if_0, (int)result ? 0 : MAPPING(sg_dma_address(ARG(1, struct sg_table)->sgl)))
OBJECT(list, args[1] && (int)args[2] ? MAPPING(sg_dma_address(ARG(1, struct scatterlist))) : 0)
#ifdef SDEPOT_HAS_DMA_IOVA
OBJECT(range_if_true, (u8)result ? MAPPING(ARG(1, struct dma_iova_state)->addr) : 0)
OBJECT(range, MAPPING(ARG(1, struct dma_iova_state)->addr))
#endif
#ifdef CONFIG_MMU_NOTIFIER
OBJECT(if_last_user, READ_ONCE(ARG(0, struct mmu_notifier)->users) == 1 ? args[0] : 0)
OBJECT(of_rcu_head, container_of(ARG(0, struct rcu_head), struct mmu_notifier, rcu))
#endif

static bool is_behind_iommu(const unsigned long *args)
{
#ifdef CONFIG_IOMMU_DMA
	struct device *dev = ARG(0, struct device);
	struct iommu_domain *domain = dev->iommu_group ? iommu_get_domain_for_dev(dev) : NULL;

	return domain && iommu_is_dma_domain(domain);
#else
	return false;
#endif
}

/* A subsystem may register a notifier of its own when a driver first comes by. */
bool is_notifier_of(const struct watch *watch, unsigned long block)
{
	return watch_owns(watch, peek_word(block + offsetof(struct notifier_block, notifier_call)) + 1) ||
	       watch_covers(watch, block);
}

/* A chain of the driver's own goes with it. */
static bool joins_others_chain(const unsigned long *args)
{
	const struct watch *watch;

	for_each_active_watch(watch)
		if (is_notifier_of(watch, args[1]))
			return !watch_covers(watch, args[0]);
	return false;
}

#define GET(function, shape, kind, ...) \
	{ #function, SDEPOT_FITS_##function, &kind##_kind, false, __VA_ARGS__ }
#define PUT(function, shape, kind, object) \
	{ #function, SDEPOT_FITS_##function, &kind##_kind, true, object }
#define JOINS(type) \
	.object = second_if_0, .matters = joins_others_chain, \
	.first_block = offsetof(struct type##_notifier_head, head)

/*
 * A kind needs a row for every get that a driver may call, but only for the put that all others
 * end in. A function that this kernel lacks is left out. clk_get(), regulator_get() and
 * request_firmware() need no row: each allocates what it returns. Nor does a function with "get"
 * in its name that calls one of these; see takers.c.
 *
 * AS() has the types of the result and of each parameter, with _ for one that is not read.
 * features.sh has the compiler try such a call. A function that has changed gets an AS() for each form.
 */
const struct reference_call reference_calls[] = {
	GET(get_device, AS(struct device *, _), device, returned),
	GET(bus_find_device, AS(struct device *, _, _, _, _), device, returned),
	GET(class_find_device, AS(struct device *, _, _, _, _), device, returned),
	GET(driver_find_device, AS(struct device *, _, _, _, _), device, returned),
	GET(device_find_child, AS(struct device *, _, _, _), device, returned),
	GET(device_find_child_by_name, AS(struct device *, _, _), device, returned),
	GET(pci_dev_get, AS(struct pci_dev *, _), device, of_returned_pci),
	GET(pci_get_device, AS(struct pci_dev *, _, _, _), device, of_returned_pci),
	GET(pci_get_subsys, AS(struct pci_dev *, _, _, _, _, _), device, of_returned_pci),
	GET(pci_get_class, AS(struct pci_dev *, _, _), device, of_returned_pci),
	GET(pci_get_slot, AS(struct pci_dev *, _, _), device, of_returned_pci),
	GET(pci_get_domain_bus_and_slot, AS(struct pci_dev *, _, _, _), device, of_returned_pci),
	PUT(put_device, AS(_, struct device *), device, first),

	GET(try_module_get, AS(bool, struct module *), module, first_if_true),
	GET(__module_get, AS(_, struct module *), module, first),
	GET(load_nls, AS(struct nls_table *, _), module, of_returned_table),
	PUT(module_put, AS(_, struct module *), module, first),

	GET(dev_get_by_name, AS(struct net_device *, _, _), netdev, returned),
	GET(dev_get_by_index, AS(struct net_device *, _, _), netdev, returned),
	GET(netdev_get_by_name, AS(struct net_device *, _, _, _, _), netdev, returned),
	GET(netdev_get_by_index, AS(struct net_device *, _, _, _, _), netdev, returned),

	GET(fget, AS(struct file *, _), file, returned),
	GET(fget_raw, AS(struct file *, _), file, returned),
	PUT(fput, AS(_, struct file *), file, first),

	GET(dma_buf_get, AS(struct dma_buf *, _), dma_buf, of_returned_buffer),
	PUT(dma_buf_put, AS(_, struct dma_buf *), dma_buf, of_buffer),

	GET(path_get, AS(_, struct path *), path, of_path),
	GET(kern_path, AS(int, _, _, struct path *), path, of_third_path),
	GET(user_path_at, AS(int, _, _, _, struct path *), path, of_fourth_path),
	GET(user_path_at_empty, AS(int, _, _, _, struct path *, _), path, of_fourth_path),
	GET(dget_parent, AS(struct dentry *, _), path, returned),
	PUT(path_put, AS(_, struct path *), path, of_path),
	PUT(dput, AS(_, struct dentry *), path, first),

	GET(mntget, AS(struct vfsmount *, _), mount, returned),
	PUT(mntput, AS(_, struct vfsmount *), mount, first),

	GET(igrab, AS(struct inode *, _), inode, returned),
	GET(ihold, AS(_, struct inode *), inode, first),
	PUT(iput, AS(_, struct inode *), inode, first),

	GET(find_get_pid, AS(struct pid *, _), pid, returned),
	GET(get_task_pid, AS(struct pid *, _, _), pid, returned),
	PUT(put_pid, AS(_, struct pid *), pid, first),

	GET(get_pid_task, AS(struct task_struct *, _, _), task, returned),

	GET(__pm_runtime_resume, AS(_, struct device *, int), runtime_pm, if_counting),
	GET(pm_runtime_get_if_active, AS(int, struct device *) AS(int, struct device *, _),
	    runtime_pm, first_if_positive),
	GET(pm_runtime_get_if_in_use, AS(int, struct device *), runtime_pm, first_if_positive),
	PUT(__pm_runtime_idle, AS(_, struct device *, int), runtime_pm, if_counting),
	PUT(__pm_runtime_suspend, AS(_, struct device *, int), runtime_pm, if_counting),

	GET(clk_prepare, AS(int, struct clk *), clock_prepare, first_if_0),
	PUT(clk_unprepare, AS(_, struct clk *), clock_prepare, first),
	GET(clk_enable, AS(int, struct clk *), clock_enable, first_if_0),
	PUT(clk_disable, AS(_, struct clk *), clock_enable, first),

	GET(regulator_enable, AS(int, struct regulator *), regulator_enable, first_if_0),
	PUT(regulator_disable, AS(_, struct regulator *), regulator_enable, first),
	PUT(regulator_disable_deferred, AS(_, struct regulator *, _), regulator_enable, first),
	PUT(regulator_force_disable, AS(_, struct regulator *), regulator_enable, first),

#ifdef CONFIG_OF_DYNAMIC
	GET(of_node_get, AS(struct device_node *, _), of_node, returned),
	GET(of_get_parent, AS(struct device_node *, _), of_node, returned),
	GET(of_get_child_by_name, AS(struct device_node *, _, _), of_node, returned),
	GET(of_get_next_child, AS(struct device_node *, _, _), of_node, returned),
	GET(of_get_next_available_child, AS(struct device_node *, _, _), of_node, returned),
	GET(of_find_compatible_node, AS(struct device_node *, _, _, _), of_node, returned),
	GET(of_find_node_by_name, AS(struct device_node *, _, _), of_node, returned),
	GET(of_find_node_by_phandle, AS(struct device_node *, _), of_node, returned),
	GET(of_find_node_opts_by_path, AS(struct device_node *, _, _), of_node, returned),
	PUT(of_node_put, AS(_, struct device_node *), of_node, first),
#endif

	GET(dma_map_page_attrs, AS(dma_addr_t, struct device *, _, _, _, _, _),
	    dma_mapping, returned_mapping, is_behind_iommu),
	GET(dma_map_phys, AS(dma_addr_t, struct device *, _, _, _, _),
	    dma_mapping, returned_mapping, is_behind_iommu),
	GET(dma_map_resource, AS(dma_addr_t, struct device *, _, _, _, _),
	    dma_mapping, returned_mapping, is_behind_iommu),
	GET(dma_map_sg_attrs, AS(unsigned int, struct device *, struct scatterlist *, _, _, _),
	    dma_mapping, list_if_any, is_behind_iommu),
	GET(dma_map_sgtable, AS(int, struct device *, struct sg_table *, _, _),
	    dma_mapping, table_if_0, is_behind_iommu),
	PUT(dma_unmap_page_attrs, AS(_, struct device *, dma_addr_t, _, _, _),
	    dma_mapping, mapping),
	PUT(dma_unmap_phys, AS(_, struct device *, dma_addr_t, _, _, _), dma_mapping, mapping),
	PUT(dma_unmap_resource, AS(_, struct device *, dma_addr_t, _, _, _), dma_mapping, mapping),
	PUT(dma_unmap_sg_attrs, AS(_, struct device *, struct scatterlist *, int, _, _),
	    dma_mapping, list),
#ifdef SDEPOT_HAS_DMA_IOVA
	GET(dma_iova_try_alloc, AS(bool, struct device *, struct dma_iova_state *, _, _),
	    dma_mapping, range_if_true, is_behind_iommu),
	PUT(dma_iova_free, AS(_, struct device *, struct dma_iova_state *), dma_mapping, range),
	PUT(dma_iova_destroy, AS(_, struct device *, struct dma_iova_state *, _, _, _),
	    dma_mapping, range),
#endif

#ifdef CONFIG_MMU_NOTIFIER
	GET(mmu_notifier_register, AS(int, struct mmu_notifier *, _), mmu_notifier, first_if_0),
	GET(__mmu_notifier_register, AS(int, struct mmu_notifier *, _), mmu_notifier, first_if_0),
	GET(mmu_notifier_get_locked, AS(struct mmu_notifier *, _, _), mmu_notifier, returned),
	GET(mmu_interval_notifier_insert, AS(int, struct mmu_interval_notifier *, _, _, _, _),
	    mmu_notifier, first_if_0),
	GET(mmu_interval_notifier_insert_locked,
	    AS(int, struct mmu_interval_notifier *, _, _, _, _),
	    mmu_notifier, first_if_0),
	PUT(mmu_notifier_unregister, AS(_, struct mmu_notifier *, _), mmu_notifier, first),
	PUT(mmu_interval_notifier_remove, AS(_, struct mmu_interval_notifier *),
	    mmu_notifier, first),
	PUT(mmu_notifier_put, AS(_, struct mmu_notifier *), mmu_notifier, if_last_user),
	/* Of two puts that race, neither may see the last user. */
	PUT(mmu_notifier_free_rcu, AS(_, struct rcu_head *), mmu_notifier, of_rcu_head),
#endif

	GET(atomic_notifier_chain_register,
	    AS(int, struct atomic_notifier_head *, struct notifier_block *),
	    notifier, JOINS(atomic)),
	GET(blocking_notifier_chain_register,
	    AS(int, struct blocking_notifier_head *, struct notifier_block *),
	    notifier, JOINS(blocking)),
	GET(raw_notifier_chain_register,
	    AS(int, struct raw_notifier_head *, struct notifier_block *),
	    notifier, JOINS(raw)),
	GET(srcu_notifier_chain_register,
	    AS(int, struct srcu_notifier_head *, struct notifier_block *),
	    notifier, JOINS(srcu)),
	PUT(atomic_notifier_chain_unregister, AS(_, _, struct notifier_block *), notifier, second),
	PUT(blocking_notifier_chain_unregister, AS(_, _, struct notifier_block *),
	    notifier, second),
	PUT(raw_notifier_chain_unregister, AS(_, _, struct notifier_block *), notifier, second),
	PUT(srcu_notifier_chain_unregister, AS(_, _, struct notifier_block *), notifier, second),
	{}
};

// SPDX-License-Identifier: GPL-2.0
/* Who unloads a module, what is loaded on top of it, and who binds a device. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/i2c.h>
#include <linux/kallsyms.h>
#include <linux/pci.h>
#include <linux/platform_device.h>
#include <linux/pnp.h>
#include <linux/serio.h>
#include <linux/spi/spi.h>
#include <linux/virtio.h>

#include "../origin.h"
#include "loader.h"

/*
 * delete_module() looks the name up and marks the module as going without dropping module_mutex,
 * so the last task to look up a live module is the one that runs its exit. Without this hook,
 * any task in delete_module() is taken for that one.
 */
ON_PRIVATE_CALL(find_module_all, const char *, name, size_t, len)
{
	char copy[MODULE_NAME_LEN];
	struct member *member;
	struct watch *watch;

	if (len >= sizeof(copy) || copy_from_kernel_nofault(copy, name, len))
		return;
	copy[len] = '\0';
	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		for_each_watched(member, watch) {
			const struct module *mod = READ_ONCE(member->mod);

			if (mod && READ_ONCE(mod->state) == MODULE_STATE_LIVE && !strcmp(mod->name, copy))
				WRITE_ONCE(member->remover, current);
		}
	}
	rcu_read_unlock_sched_notrace();
}

/* A module's exit has no ftrace site. members.c checks that one of these has seen its task. */
static void may_run_an_exit(void)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch)
		watch_task_is_inside(watch, current);
	rcu_read_unlock_sched_notrace();
}

ON_PRIVATE_CALL(__x64_sys_delete_module, const struct pt_regs *, regs)
{
	may_run_an_exit();
}

ON_PRIVATE_CALL(__ia32_sys_delete_module, const struct pt_regs *, regs)
{
	may_run_an_exit();
}

static bool has_member(const struct watch *watch, const char *name)
{
	const struct member *member;

	for_each_watched(member, watch)
		if (!strcmp(member->name, name))
			return true;
	return false;
}

/*
 * The loader links a new module into the folder "holders" of each that it uses. The command
 * cannot look there itself, since the new module may be gone again in a moment.
 */
ON_CALL(sysfs_create_link, int, struct kobject *, folder, struct kobject *, target, const char *, name)
{
	const struct member *member;
	const struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		for_each_watched(member, watch) {
			const struct module *mod = READ_ONCE(member->mod);

			if (watch->command && mod && folder && folder == mod->holders_dir &&
			    !has_member(watch, name))
				pr_info("%s is used by the unwatched module %s\n", member->name, name);
		}
	}
	rcu_read_unlock_sched_notrace();
}

#define FROM_DRIVER(type, member) ((long)offsetof(type, member) - (long)offsetof(type, driver))
#define BUS(name, type) { name, FROM_DRIVER(type, probe), FROM_DRIVER(type, remove) }

/* Where a bus keeps a driver's probe and remove, from its struct device_driver. */
static const struct bus {
	const char *name;
	long probe, remove;
} buses[] = {
	BUS("platform", struct platform_driver), BUS("pci", struct pci_driver),
	BUS("pnp", struct pnp_driver),
	BUS("i2c", struct i2c_driver), BUS("spi", struct spi_driver),
	BUS("virtio", struct virtio_driver),
	{ "serio", FROM_DRIVER(struct serio_driver, connect), FROM_DRIVER(struct serio_driver, disconnect) },
	{ NULL, offsetof(struct device_driver, probe), offsetof(struct device_driver, remove) },
};

static unsigned long size_of_function(unsigned long function)
{
	char name[KSYM_SYMBOL_LEN];
	unsigned long size;

	sprint_symbol(name, function);
	return sscanf(strchrnul(name, '/'), "/%lx", &size) == 1 ? size : 0;
}

/*
 * The kernel keeps no bounds of a built-in driver's code. We take its probe, and as far as its
 * remove if that is near. Whatever those call then counts as a kernel interface.
 */
static struct sdepot_range text_of_builtin(const struct device_driver *driver)
{
	const struct bus *bus = buses;
	unsigned long first, last;

	while (bus->name && strcmp(bus->name, driver->bus->name))
		bus++;
	first = *(const unsigned long *)((const void *)driver + bus->probe);
	last = *(const unsigned long *)((const void *)driver + bus->remove);
	if (abs((long)(last - first)) > SZ_32K)
		last = first;
	if (last < first)
		swap(first, last);
	return (struct sdepot_range){ first, last - first + size_of_function(last) };
}

/* This is what a write to a driver's "bind" calls. */
ON_CALL(device_driver_attach, int, const struct device_driver *, driver, struct device *, dev)
{
	struct watch *watch;

	rcu_read_lock_sched_notrace();
	for_each_active_watch(watch) {
		if (!watch_is_of_device(watch) || !in_command(watch))
			continue;
		WRITE_ONCE(watch->device, (unsigned long)dev);
		if (!READ_ONCE(watch->members->text.size))
			watch_set_text(&watch->members->text, text_of_builtin(driver));
		/* Its bus keeps the probe where we do not look, so nothing could be judged. */
		if (!READ_ONCE(watch->members->text.size))
			atomic_long_inc(&watch->missed);
	}
	rcu_read_unlock_sched_notrace();
}

ON_CALL_AS(device_driver_attach, attach_without_const, int, struct device_driver *, driver,
	   struct device *, dev)
{
	on_device_driver_attach(call, driver, dev);
}

const struct function_hook *const loader_hooks[] = {
	&find_module_all_hook, &__x64_sys_delete_module_hook, &__ia32_sys_delete_module_hook,
	&sysfs_create_link_hook, &device_driver_attach_hook, &attach_without_const_hook, NULL
};

// SPDX-License-Identifier: GPL-2.0
/*
 * Gives ACPI nodes their first handlers, for which they get objects that they keep.
 * With leak=1 it leaves the handlers too. No guest ever calls them.
 */
#include <linux/acpi.h>
#include <linux/module.h>

#define SPACE ACPI_USER_REGION_BEGIN

static bool leak;
module_param(leak, bool, 0);

static void notified(acpi_handle node, u32 event, void *context)
{
}

static acpi_status accessed(u32 function, acpi_physical_address address, u32 bits, u64 *value,
			    void *context, void *region)
{
	return AE_SUPPORT;
}

static acpi_status visit(acpi_handle node, u32 level, void *visited, void **unused)
{
	if ((*(unsigned int *)visited)++ % 2) {
		WARN_ON(acpi_install_notify_handler(node, ACPI_DEVICE_NOTIFY, notified, NULL));
		if (!leak)
			acpi_remove_notify_handler(node, ACPI_DEVICE_NOTIFY, notified);
	} else {
		WARN_ON(acpi_install_address_space_handler(node, SPACE, accessed, NULL, NULL));
		if (!leak)
			acpi_remove_address_space_handler(node, SPACE, accessed);
	}
	return *(unsigned int *)visited < 4 ? AE_OK : AE_CTRL_TERMINATE;
}

static int __init firmware_init(void)
{
	unsigned int visited = 0;

	/* The links of PCI interrupts. */
	acpi_get_devices("PNP0C0F", visit, &visited, NULL);
	return visited == 4 ? 0 : -ENODEV;
}
module_init(firmware_init);

static void __exit firmware_exit(void)
{
}
module_exit(firmware_exit);

MODULE_DESCRIPTION("Installs ACPI handlers, for tests");
MODULE_LICENSE("GPL");

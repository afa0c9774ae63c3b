/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/pci.h>

/* QEMU's device "edu" has registers, an interrupt and DMA, and no driver of its own. */
static const struct pci_device_id edu_ids[] = { { PCI_DEVICE(0x1234, 0x11e8) }, {} };

/* SPDX-License-Identifier: GPL-2.0 */
/* The command knows the kernel's headers by this one's folder. */
typedef unsigned int u32;

/* SPDX-License-Identifier: GPL-2.0 */
int set_core_join(void);

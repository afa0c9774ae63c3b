/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_READER_H
#define _SDEPOT_TRACE_READER_H

#include <linux/fs.h>

extern const struct file_operations events_fops;

#endif /* _SDEPOT_TRACE_READER_H */

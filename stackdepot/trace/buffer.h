/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TRACE_BUFFER_H
#define _SDEPOT_TRACE_BUFFER_H

struct trace_buffer *buffer_alloc(unsigned long bytes);

#endif /* _SDEPOT_TRACE_BUFFER_H */

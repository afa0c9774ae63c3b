/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_WATCH_EVIDENCE_FLUSH_H
#define _SDEPOT_WATCH_EVIDENCE_FLUSH_H

void flush_deferred_frees(void);
void flush_stale_pointers(void);

#endif /* _SDEPOT_WATCH_EVIDENCE_FLUSH_H */

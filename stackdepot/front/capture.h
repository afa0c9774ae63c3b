/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_CAPTURE_H
#define _SDEPOT_CAPTURE_H

int sdepot_capture_init(void);
void sdepot_capture_exit(void);

#endif /* _SDEPOT_CAPTURE_H */

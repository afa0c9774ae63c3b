/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TEST_PUPPET_H
#define _SDEPOT_TEST_PUPPET_H

void puppet_capture(void);

#endif /* _SDEPOT_TEST_PUPPET_H */

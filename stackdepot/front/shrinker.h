/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_FRONT_SHRINKER_H
#define _SDEPOT_FRONT_SHRINKER_H

int sdepot_shrinker_init(void);
void sdepot_shrinker_exit(void);

#endif /* _SDEPOT_FRONT_SHRINKER_H */

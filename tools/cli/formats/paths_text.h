/* SPDX-License-Identifier: GPL-2.0 */
/* A report on error paths, for people. */
#ifndef FORMATS_PATHS_TEXT_H
#define FORMATS_PATHS_TEXT_H

#include "report/paths.h"

void paths_print(const struct paths *paths);

#endif /* FORMATS_PATHS_TEXT_H */

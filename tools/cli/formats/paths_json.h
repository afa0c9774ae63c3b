/* SPDX-License-Identifier: GPL-2.0 */
/* A report on error paths, for scripts: an ordinary report, with the key "error_paths". */
#ifndef FORMATS_PATHS_JSON_H
#define FORMATS_PATHS_JSON_H

#include "report/paths.h"

void paths_print_json(const struct paths *paths);

#endif /* FORMATS_PATHS_JSON_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Amounts in plain words. The caller frees each phrase. */
#ifndef FORMATS_TALLY_TEXT_H
#define FORMATS_TALLY_TEXT_H

#include "report/tally.h"

char *amount_phrase(struct amount amount);
char *tally_phrase(const struct tally *tally);
char *deed_phrase(const struct tally *tally, const char *verb, const char *left);

#endif /* FORMATS_TALLY_TEXT_H */

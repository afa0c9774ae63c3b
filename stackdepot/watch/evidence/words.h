/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a finding's note. They show no address. */
#ifndef _SDEPOT_WATCH_EVIDENCE_WORDS_H
#define _SDEPOT_WATCH_EVIDENCE_WORDS_H

#include "../watch.h"

#define PLACE_LEN 96

#define add_word(note, size, ...) scnprintf((note) + strlen(note), (size) - strlen(note), __VA_ARGS__)

void make_one_word(char *text);
bool is_static(unsigned long addr);
bool name_symbol(char name[PLACE_LEN], unsigned long addr);
void name_place(char name[PLACE_LEN], unsigned long addr);

#endif /* _SDEPOT_WATCH_EVIDENCE_WORDS_H */

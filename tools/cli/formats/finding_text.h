/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's evidence, in plain words. */
#ifndef FORMATS_FINDING_TEXT_H
#define FORMATS_FINDING_TEXT_H

#include "report/finding.h"

void print_holder(const struct holder *holder);
bool has_evidence(const struct finding *finding);
void print_evidence(const struct finding *finding);

#endif /* FORMATS_FINDING_TEXT_H */

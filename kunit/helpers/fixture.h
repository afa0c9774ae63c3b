/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SDEPOT_TEST_FIXTURE_H
#define _SDEPOT_TEST_FIXTURE_H

#include <kunit/test.h>
#include <sdepot/tracker.h>

#include "corpus.h"
#include "stacks.h"

extern unsigned int test_many;

/* What these return is freed when the test ends. */
struct sdepot *test_depot(struct kunit *test, size_t max_bytes);
struct sdepot_ledger *test_ledger(struct kunit *test, const struct sdepot_ledger_config *config);
const struct corpus *test_corpus(struct kunit *test, const char *name);
void *test_array(struct kunit *test, size_t n, size_t size);

/* Save nth_stack() for each n from @from up to @to, and return how many saves failed. */
unsigned int save_range(struct sdepot *depot, u32 from, u32 to, gfp_t gfp);

/* Run @fn at once in several threads on every CPU, each with its number. */
unsigned int nr_test_threads(void);
void run_threads(struct kunit *test, void (*fn)(void *data, unsigned int thread), void *data);

#endif /* _SDEPOT_TEST_FIXTURE_H */

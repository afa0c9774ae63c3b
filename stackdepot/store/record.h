/* SPDX-License-Identifier: GPL-2.0 */
/* A stack as it is stored: a 16-bit index into its block's addresses for each frame. */
#ifndef _SDEPOT_RECORD_H
#define _SDEPOT_RECORD_H

#include <sdepot/depot.h>

/*
 * One more word can follow the record's own indexes:
 *  - if @shared, how far before @index the indexes of its outer frames are;
 *  - if @nr is the most there can be, whether any save cut a stack down to this one.
 * So those records share nothing. Only that last word ever changes.
 */
struct sdepot_record {
	u8 nr;
	u8 shared;	/* outer frames that packing left to another record; below @nr */
	u16 index[];
};

/* In u16s, with the header. */
static inline u32 sdepot_record_len(u32 nr, u32 shared)
{
	return 1 + nr - shared + (shared || nr == SDEPOT_MAX_FRAMES);
}

/* Of any record: frames below @own are in @inner, and the rest in @outer. */
struct sdepot_halves {
	const u16 *inner, *outer;
	long own;
};

static __always_inline struct sdepot_halves sdepot_record_halves(const struct sdepot_record *record)
{
	long own = record->nr - record->shared;
	/* A whole record has no such word and needs none, so any of its own will do. */
	u16 hop = record->index[own - !record->shared];

	return (struct sdepot_halves){ record->index, record->index - hop - own, own };
}

/* With no branch, since where the halves meet cannot be predicted. */
static __always_inline u16 sdepot_halves_index(struct sdepot_halves halves, long i)
{
	const u16 *half;

	/* Or GCC would see how the tests of neighbouring frames relate, and branch. */
	OPTIMIZER_HIDE_VAR(i);
	half = i < halves.own ? halves.inner : halves.outer;
	OPTIMIZER_HIDE_VAR(half);
	return half[i];
}

static __always_inline u16 sdepot_record_index(const struct sdepot_record *record, size_t i)
{
	return sdepot_halves_index(sdepot_record_halves(record), i);
}

static inline bool sdepot_record_is_cut(const struct sdepot_record *record)
{
	return record->nr == SDEPOT_MAX_FRAMES && READ_ONCE(record->index[SDEPOT_MAX_FRAMES]);
}

static inline void sdepot_record_set_cut(struct sdepot_record *record)
{
	WRITE_ONCE(record->index[SDEPOT_MAX_FRAMES], true);
}

/*
 * Whether @step is true for each frame below @nr, taken four at a time. The last four
 * overlap the others, since a few repeated steps cost less than one mispredicted branch
 * over the remainder. So @step must bear being repeated, and @nr is at least 1.
 */
#define sdepot_by_fours(nr, step) ({					\
	long __i = (long)(nr) - 4;					\
	bool __ok;							\
									\
	if (likely(__i >= 0)) {						\
		do {							\
			/* One counter is all that it needs. */		\
			OPTIMIZER_HIDE_VAR(__i);			\
			__ok = step(__i, __i + 1, __i + 2, __i + 3);	\
		} while (__ok && (__i -= 4) > 0);			\
		__ok = __ok && step(0, 1, 2, 3);			\
	} else {							\
		__ok = step(0, (__i + 4) / 2, __i + 3, 0);		\
	}								\
	__ok;								\
})

#endif /* _SDEPOT_RECORD_H */

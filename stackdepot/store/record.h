/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A record is a stack as it is stored: for each frame, a 16-bit index into its block's
 * address table.
 */
#ifndef _SDEPOT_RECORD_H
#define _SDEPOT_RECORD_H

#include <sdepot/depot.h>

/*
 * One more u16 can follow the record's own indexes. If @shared is set, it is the hop: how
 * far before @index the indexes of the outer frames start. If @nr is SDEPOT_MAX_FRAMES, it
 * says whether any save truncated a stack to this one; such a record never shares. That
 * flag is the only part of a record that ever changes.
 */
struct sdepot_record {
	u8 nr;
	u8 shared;	/* outer frames that are read from another record; less than @nr */
	u16 index[];
};

/* The length of a record in u16s, header included. */
static inline u32 sdepot_record_len(u32 nr, u32 shared)
{
	return 1 + nr - shared + (shared || nr == SDEPOT_MAX_FRAMES);
}

/* Where a record's indexes are: those of frames below @own in @inner, the rest in @outer. */
struct sdepot_halves {
	const u16 *inner, *outer;
	long own;
};

static __always_inline struct sdepot_halves sdepot_record_halves(const struct sdepot_record *record)
{
	long own = record->nr - record->shared;
	/* A record that shares nothing has no hop. Read its last index; the value goes unused. */
	u16 hop = record->index[own - !record->shared];

	return (struct sdepot_halves){ record->index, record->index - hop - own, own };
}

/* Branch-free, because the CPU cannot predict where the halves meet. */
static __always_inline u16 sdepot_halves_index(struct sdepot_halves halves, long i)
{
	const u16 *half;

	/* Stop GCC from turning the tests of neighbouring frames back into branches. */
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
 * Call @step on the frames below @nr, four at a time, until it returns false. The last
 * four overlap the others, since a few repeated frames cost less than a mispredicted
 * branch over the remainder. So @step must tolerate repeats. @nr is at least 1.
 */
#define sdepot_by_fours(nr, step) ({					\
	long __i = (long)(nr) - 4;					\
	bool __ok;							\
									\
	if (likely(__i >= 0)) {						\
		do {							\
			/* Stop GCC from keeping a counter for each of the four. */		\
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

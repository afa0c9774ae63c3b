/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A partition's growth in table.c and partition.c, for spin. One CPU adds a chunk of slots,
 * splits bucket 0 into 0 and 1, and may merge them again. Meanwhile two other CPUs each save a
 * stack, and so does an NMI on the first, which stands still meanwhile.
 *
 * A stack is a number, and the even ones move to bucket 1. Each has its own filter bit.
 */
#define SLOTS	6	/* 0 ends a chain, 1 and 2 are there from the start, and 3 is free */
#define BUCKET(stack)	(nr_buckets == 2 && stack % 2 == 0)

bool locked[2], in_nmi, has_chunk;
byte head[2], filter[2], nr_buckets = 1, offered = 3, taken = 2, finished;
byte link[SLOTS], record[SLOTS];
bool duplicate[SLOTS];

/* sdepot_table_search(). A miss leaves n at 0. */
inline search()
{
	at = BUCKET(key);
	atomic { n = (filter[at] >> key & 1 -> head[at] : 0); at = 0 };
	do
	:: n == 0 -> break
	:: atomic { n && record[n] == key -> break }
	:: atomic { n && record[n] != key -> assert(record[n]); n = link[n] }
	od
}

/* add(). With no free slot, n stays 0 and the stack is dropped. */
inline add(next)
{
	atomic {
		if
		:: taken < offered ->
			taken++; n = taken;
			assert(n <= 3 || has_chunk);
			record[n] = key; link[n] = next
		:: else
		fi
	}
}

/* trylock_hash() */
inline trylock()
{
	do
	:: b = BUCKET(key);
		if
		:: atomic { !locked[b] -> locked[b] = true; mine = true }
		:: locked[b] -> break
		fi;
		if
#ifdef NO_RECHECK
		:: break
#else
		:: b == BUCKET(key) -> break
		:: else -> atomic { locked[b] = false; mine = false }
#endif
		fi
	od
}

/* sdepot_table_insert(), after a lockless miss. */
inline save()
{
	search();
	if
	:: n == 0 ->
		trylock();
		search();
		if
		:: atomic { n == 0 && mine -> first = head[b] };
			add(link[first]);
			if
			:: atomic { n && first -> link[first] = n }
			:: else
			fi;
			atomic {
				head[b] = (first -> first : n); first = 0;
				filter[b] = filter[b] | (n != 0) << key;
				locked[b] = false
			}
		:: n != 0 && mine -> locked[b] = false
		:: n == 0 && !mine -> atomic { add(0); duplicate[n] = true }
		:: else
		fi
	:: else
	fi;
	atomic { assert(n == 0 || record[n] == key); finished++; n = 0; b = 0; key = 0; mine = false }
}

proctype saver(byte key)
{
	byte n, at, b, first; bool mine;
	save()
}

proctype nmi()
{
	byte key = 4, n, at, b, first; bool mine;
	in_nmi = true;
	save();
	in_nmi = false
}

proctype grower() provided (!in_nmi)
{
	byte n, side, first[2], last[2], bits[2];

	/* sdepot_table_grow() */
#ifdef OFFER_EARLY
	offered = SLOTS - 1;
#endif
	has_chunk = true;
	offered = SLOTS - 1;

	/* split() */
	atomic { !locked[0] -> locked[0] = true; n = head[0] };
	do
	:: n == 0 -> break
	:: atomic { n ->
		side = record[n] % 2 == 0;
		if :: last[side] -> link[last[side]] = n :: else -> first[side] = n fi;
		last[side] = n;
		bits[side] = bits[side] | 1 << record[n];
		n = link[n]; side = 0 }
	od;
	link[last[0]] = 0;
	link[last[1]] = 0;
#ifdef COUNT_EARLY
	nr_buckets = 2;
#endif
	atomic { head[1] = first[1]; filter[1] = bits[1]; locked[1] = false };
	nr_buckets = 2;
	d_step {
		head[0] = first[0]; filter[0] = bits[0]; locked[0] = false;
		for (side : 0 .. 1) { first[side] = 0; last[side] = 0; bits[side] = 0 };
		side = 0
	};

	/* merge() */
	if
	:: atomic { !locked[1] -> locked[1] = true };
		atomic { !locked[0] -> locked[0] = true };
		d_step { n = head[0]; do :: link[n] -> n = link[n] :: else -> break od; link[n] = head[1]; n = 0 };
		nr_buckets = 1;
		atomic { filter[0] = filter[0] | filter[1]; locked[0] = false };
		locked[1] = false
	:: skip
	fi;
	finished++
}

init
{
	byte b, n, on_chain, stacks;

	atomic {
		head[0] = 1; link[1] = 2; record[1] = 2; record[2] = 1; filter[0] = 1 << 1 | 1 << 2;
		run saver(4);
		if :: run saver(1) :: run saver(2) :: run saver(3) :: run saver(4) fi;
		run nmi(); run grower()
	};
	finished == 4;
	/* Each stack is once in its own bucket and in its filter, or is a counted duplicate. */
	d_step {
		for (b : 0 .. nr_buckets - 1) {
			n = head[b];
			do
			:: n == 0 -> break
			:: else ->
				assert(BUCKET(record[n]) == b && filter[b] >> record[n] & 1);
				assert(!(stacks >> record[n] & 1));
				stacks = stacks | 1 << record[n];
				on_chain = on_chain | 1 << n;
				n = link[n]
			od
		};
		for (n : 1 .. taken) {
			assert((on_chain >> n & 1) != duplicate[n])
		};
		assert(!locked[0] && !locked[1])
	}
}

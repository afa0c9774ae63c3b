/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One bucket of table.c, bucket.c and ids.c, for spin. Two CPUs each get a stack, read
 * it and perhaps put it. An NMI does the same on the first CPU, which stands still
 * meanwhile. A third party evicts an unused stack, moves a record as packing does, and
 * frees what it can after a grace period. growth.pml has the splits and the filter.
 *
 * Memory is sequentially consistent here: TSan and KCSAN check the barriers.
 */
#define SLOTS	5	/* 0 ends a chain, and 1 is there from the start */
#define VACANT	0
#define UNUSED	1
#define FREED	9	/* what a record holds once its memory has gone */

bool locked, in_nmi;
byte head = 1, taken = 1, reading, waiting, finished;
byte link[SLOTS], state[SLOTS], place[SLOTS], record[SLOTS + 1];
bool duplicate[SLOTS];

/* sdepot_table_search(). A failed walk leaves n at 0. */
inline hit()
{
	n = head;
	do
	:: n == 0 -> break
	:: else ->
		at = place[n];
		if
		:: atomic { record[at] == key -> at = 0 };
			if
			:: state[n] == VACANT -> n = link[n]
			:: atomic { state[n] != VACANT -> state[n]++ }; break
			fi
		:: atomic { record[at] != key -> assert(record[at] && record[at] != FREED); at = 0 };
			n = link[n]
		fi
	od
}

/* add() */
inline add(next)
{
	atomic { taken++; n = taken };
#ifdef PUBLISH_EARLY
	head = n;
#endif
	atomic { record[n] = key; link[n] = next; place[n] = n };
	state[n] = UNUSED + 1
}

/* The spins are bounded, so a lock that is held may be given up on at any time. */
inline trylock()
{
	if
#ifdef NO_LOCK
	:: mine = true
#else
	:: atomic { !locked -> locked = true; mine = true }
#ifndef WAIT_FOREVER
	:: locked -> skip
#endif
#endif
	fi
}

inline use(me)
{
	atomic { reading = reading | me; if :: key = 1 :: key = 2 fi };
	hit();
	if
	:: n == 0 ->
		trylock();
		hit();
		if
		:: n == 0 && mine ->
			last = head;
			add(link[last]);
			if
			:: last -> link[last] = n; atomic { locked = false; mine = false; last = 0 }
			:: else -> atomic { head = n; locked = false; mine = false }
			fi
		:: n != 0 && mine -> atomic { locked = false; mine = false }
		:: n == 0 && !mine -> add(0); duplicate[n] = true
		:: else
		fi
	:: else
	fi;
	/* sdepot_fetch(), and perhaps sdepot_put(). */
	at = place[n];
	atomic {
		assert(state[n] > UNUSED && record[at] == key);
		if :: state[n]-- :: skip fi;
		reading = reading & ~me;
		waiting = waiting & ~me;
		finished++;
		at = 0; n = 0; key = 0
	}
}

inline grace_period()
{
	waiting = reading;
#ifndef NO_GRACE
	waiting == 0
#endif
}

proctype interrupted() provided (!in_nmi)
{
	byte key, n, at, last; bool mine;
	use(1)
}

proctype other_cpu()
{
	byte key, n, at, last; bool mine;
	use(2)
}

proctype nmi()
{
	byte key, n, at, last; bool mine;
	in_nmi = true;
	use(4);
	in_nmi = false
}

proctype rewriter()
{
	if
	:: /* sdepot_table_evict() */
		atomic { !locked -> locked = true };
		if
		:: atomic { state[1] == UNUSED -> state[1] = VACANT };
			atomic { assert(head == 1); head = link[1]; locked = false };
			grace_period();
			record[1] = FREED
		:: else -> locked = false
		fi
	:: /* move_records() */
		record[SLOTS] = record[1];
		place[1] = SLOTS;
		grace_period();
		record[1] = FREED
	fi;
	finished++
}

init
{
	byte n, on_chain, keys;

	atomic {
		state[1] = UNUSED; place[1] = 1; record[1] = 1;
		run interrupted(); run other_cpu(); run nmi(); run rewriter()
	};
	finished == 4;
	/* No stack is on the chain twice, and each is on it or a counted duplicate. */
	d_step {
		n = head;
		do
		:: n == 0 -> break
		:: else ->
			assert(state[n] != VACANT && !(keys & record[place[n]]));
			keys = keys | record[place[n]];
			on_chain = on_chain | 1 << n;
			n = link[n]
		od;
		for (n : 1 .. taken) {
			assert(state[n] == VACANT || (on_chain >> n & 1) != duplicate[n])
		};
		assert(!locked)
	}
}

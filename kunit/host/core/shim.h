/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the depot's core needs, on C11 atomics and pthreads. */
#ifndef _SDEPOT_SHIM_H
#define _SDEPOT_SHIM_H

#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;
typedef unsigned int gfp_t;

#define ENOENT 2
#define ENOMEM 12
#define EINVAL 22
#define ENOSPC 28
#define ESTALE 116
#define IS_ERR_OR_NULL(p)	(!(p))

#define __rcu
#define ____cacheline_aligned	__attribute__((aligned(64)))
#define noinline		__attribute__((__noinline__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		asm volatile("" ::: "memory")
#define prefetchw(p)		__builtin_prefetch(p, 1)
#define OPTIMIZER_HIDE_VAR(x)	asm("" : "+r" (x))
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
#define EXPORT_SYMBOL_GPL(name)
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#undef static_assert
#define static_assert(cond)	_Static_assert(cond, #cond)

#define SZ_2K		(2 << 10)
#define SZ_4K		(4 << 10)
#define SZ_8K		(8 << 10)
#define SZ_16K		(16 << 10)
#define SZ_32K		(32 << 10)
#define SZ_64K		(64 << 10)
#define SZ_128K		(128 << 10)
#define SZ_256K		(256 << 10)
#define PAGE_SIZE	4096UL
#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define BITS_PER_BYTE	8
#define BIT(n)		(1UL << (n))
#define BIT_ULL(n)	(1ULL << (n))
#define BITS_TO_LONGS(n)	(((n) + 63) / 64)
#define round_up(x, to)		((((x) - 1) | ((typeof(x))(to) - 1)) + 1)
#define PAGE_ALIGN(x)		round_up(x, PAGE_SIZE)
#define min(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min3(a, b, c)		({ __auto_type _ab = min(a, b); min(_ab, c); })
#define min_t(type, a, b)	({ type _e = (a), _f = (b); _e < _f ? _e : _f; })
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp_t(type, x, lo, hi) min_t(type, max_t(type, x, lo), hi)
#define BITS_PER_LONG		64
#define __ffs(x)		__builtin_ctzl(x)
#define __fls(x)		(63 - __builtin_clzl(x))
#define ilog2(x)		__fls(x)
#define order_base_2(x)		((x) > 1 ? ilog2((x) - 1) + 1 : 0)
#define rounddown_pow_of_two(x)	BIT(ilog2(x))
#define roundup_pow_of_two(x)	BIT(order_base_2(x))
#define is_power_of_2(x)	(__builtin_popcountl(x) == 1)
#define hash_long(x, bits)	((u32)((x) * 0x9e3779b97f4a7c15UL >> (64 - (bits))))
#define sort(base, n, size, cmp, swap) qsort(base, n, size, cmp)
#define get_random_bytes(to, n)	memcpy(to, "Any seed will do, if it is always the same", n)

/* The kernel's orderings, no stronger, so that TSan sees a missing one. */
typedef struct { int counter; } atomic_t;
typedef struct { long counter; } atomic_long_t, atomic64_t;

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define smp_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE)
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE)
#define cas(p, old, new, order)	__atomic_compare_exchange_n(p, old, new, false, order, __ATOMIC_RELAXED)
#define cmpxchg(p, old, new)	__sync_val_compare_and_swap(p, old, new)
#define atomic_read(a)		READ_ONCE((a)->counter)
#define atomic_set(a, v)	WRITE_ONCE((a)->counter, v)
#define atomic_read_acquire(a)	smp_load_acquire(&(a)->counter)
#define atomic_set_release(a, v) smp_store_release(&(a)->counter, v)
#define atomic_add(v, a)	((void)__atomic_fetch_add(&(a)->counter, v, __ATOMIC_RELAXED))
#define atomic_inc(a)		atomic_add(1, a)
#define atomic_dec(a)		atomic_add(-1, a)
#define atomic_try_cmpxchg(a, old, new)		cas(&(a)->counter, old, new, __ATOMIC_SEQ_CST)
#define atomic_try_cmpxchg_acquire(a, old, new)	cas(&(a)->counter, old, new, __ATOMIC_ACQUIRE)
#define xchg(p, v)		__atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
#define atomic_fetch_or(v, a)	__atomic_fetch_or(&(a)->counter, v, __ATOMIC_SEQ_CST)
#define atomic_fetch_andnot_release(v, a) __atomic_fetch_and(&(a)->counter, ~(v), __ATOMIC_RELEASE)
#define atomic64_read		atomic_read
#define atomic64_read_acquire	atomic_read_acquire
#define atomic64_inc_return(a)	__atomic_add_fetch(&(a)->counter, 1, __ATOMIC_SEQ_CST)
#define atomic64_set		atomic_set
#define atomic64_try_cmpxchg	atomic_try_cmpxchg
#define atomic_long_read	atomic_read
#define atomic_long_read_acquire atomic_read_acquire
#define atomic_long_set		atomic_set
#define atomic_long_add		atomic_add
#define atomic_long_sub(v, a)	atomic_add(-(long)(v), a)
#define atomic_long_inc		atomic_inc
#define atomic_long_inc_return_relaxed(a) __atomic_add_fetch(&(a)->counter, 1, __ATOMIC_RELAXED)
#define atomic_long_try_cmpxchg	atomic_try_cmpxchg
#define test_bit(n, map)	(READ_ONCE((map)[(n) / 64]) >> (n) % 64 & 1)
#define __set_bit(n, map)	((map)[(n) / 64] |= BIT((n) % 64))

/* A thread stands for a CPU, on which nothing else runs. */
#define DEFINE_PER_CPU(type, name)	__thread type name
#define __this_cpu_inc_return(x)	(++(x))
#define __this_cpu_dec(x)		(--(x))
#define raw_cpu_read(x)			(x)
#define nr_cpu_ids			2
#define raw_smp_processor_id()		shim_cpu
extern __thread unsigned int shim_cpu;
extern __thread bool shim_irqs_off;
#define irqs_disabled()			shim_irqs_off
#define local_irq_disable()		(shim_irqs_off = true)
#define local_irq_enable()		(shim_irqs_off = false)
#define local_irq_save(flags)		((flags) = shim_irqs_off, shim_irqs_off = true)
#define local_irq_restore(flags)	(shim_irqs_off = (flags))
#define preemptible()			(!shim_readers && !shim_irqs_off)
#define preempt_disable_notrace()	((void)0)
#define preempt_enable_notrace()	((void)0)
#define rcu_preempt_depth()		0
#define lockdep_assert_once(cond)	assert(cond)
#define cpu_relax()			sched_yield()
#define cond_resched()			((void)0)
#define might_sleep()			assert(preemptible())
#define spin_acquire(...)		((void)0)
#define spin_release(...)		((void)0)
#define lockdep_assert_held(lock)	assert(mutex_is_locked(lock))
struct task_struct { int flags; };
#define PF_MEMALLOC			1
#define current				(&(struct task_struct){ 0 })

struct mutex { pthread_mutex_t lock; bool locked; };
#define mutex_init(m)		pthread_mutex_init(&(m)->lock, NULL)
#define mutex_lock(m)		(might_sleep(), pthread_mutex_lock(&(m)->lock), WRITE_ONCE((m)->locked, 1))
#define mutex_lock_nest_lock(m, outer) (lockdep_assert_held(outer), mutex_lock(m))
#define mutex_trylock(m)	(!pthread_mutex_trylock(&(m)->lock) && (WRITE_ONCE((m)->locked, 1), 1))
#define mutex_unlock(m)		(smp_store_release(&(m)->locked, 0), pthread_mutex_unlock(&(m)->lock))
#define mutex_is_locked(m)	smp_load_acquire(&(m)->locked)

struct rcu_head { int unused; };
extern __thread int shim_readers;
void rcu_read_lock_sched_notrace(void);
void rcu_read_unlock_sched_notrace(void);
void synchronize_rcu_expedited(void);
#define rcu_dereference_raw(p)		smp_load_acquire(&(p))
#define rcu_dereference_sched(p)	(assert(shim_readers), rcu_dereference_raw(p))
#define rcu_access_pointer(p)		READ_ONCE(p)
#define rcu_assign_pointer(p, v)	smp_store_release(&(p), v)
#define RCU_INIT_POINTER(p, v)		WRITE_ONCE(p, v)
#define RCU_INITIALIZER(p)		(p)
#define unrcu_pointer(p)		(p)
#define kvfree_rcu(p, head)		(synchronize_rcu_expedited(), kvfree(p))

/* Queued work waits until a test runs it. */
struct work_struct { void (*func)(struct work_struct *work); bool pending; };
struct irq_work { void (*func)(struct irq_work *work); };
#define INIT_WORK(work, fn)	(*(work) = (struct work_struct){ fn })
#define IRQ_WORK_INIT_HARD(fn)	((struct irq_work){ fn })
#define irq_work_queue(work)	((work)->func(work))
#define irq_work_sync(work)	((void)0)
#define queue_work(queue, work)	WRITE_ONCE((work)->pending, true)
#define cancel_work_sync(work)	((void)0)
void shim_run_work(struct work_struct *work);

enum { __GFP_IO = 1, __GFP_FS = 2, GFP_NOIO = 4, GFP_KERNEL = 7, GFP_NOWAIT = 0, __GFP_HIGH = 0,
       __GFP_NORETRY = 0, __GFP_NOMEMALLOC = 0, __GFP_NOLOCKDEP = 0, __GFP_NOWARN = 0, __GFP_ZERO = 0 };
extern int shim_fail_in;	/* counts down to an allocation that fails */
void *kvmalloc(size_t size, gfp_t gfp);
#define kmemleak_no_scan(p)		((void)0)
#define __vmalloc			kvmalloc
#define kvfree(p)			free((void *)(p))
#define kmalloc_size_roundup(size)	((size) ? roundup_pow_of_two(size) : 0)
#define gfpflags_allow_blocking(gfp)	((gfp) & GFP_NOIO)
#define memalloc_noio_save()		0
#define memalloc_noio_restore(scope)	((void)(scope))

/* No code is ever unloaded here, so no name is kept. */
struct list_head { int unused; };
struct rb_root { int unused; };
struct rb_node { int unused; };
#define rb_entry			container_of
#define rb_find(key, root, cmp)		((void)(cmp), abort(), NULL)
#define rb_add(node, root, less)	((void)(less), abort())
#define rb_erase(node, root)		abort()
#define rbtree_postorder_for_each_entry_safe(at, next, root, field) for (at = next = NULL; at; at = next)

#endif /* _SDEPOT_SHIM_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's parts. It sees the core only through the public headers. */
#ifndef _SDEPOT_WATCH_H
#define _SDEPOT_WATCH_H

#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <sdepot/tracker.h>

#define WATCH_ALL "*"

/* The low bits of a key say what it is. Per-CPU and page keys use the third bit themselves. */
enum { KEY_SLAB, KEY_VMALLOC, KEY_PERCPU, KEY_PAGES, KEY_NOTE, KEY_HANDLE, KEY_ALIGN = 8 };

static inline unsigned long block_key(unsigned long pfn, unsigned int order)
{
	return pfn << 8 | order << 3 | KEY_PAGES;
}

#define key_pfn(key)	((key) >> 8)
#define key_order(key)	((key) >> 3 & 31)

enum watch_note {
	NOTE_NONE,
	NOTE_MADE,	/* anyone's skb, since it may become a clone of one of the driver's */
	NOTE_GIVEN,	/* an skb that the network stack was given */
	NOTE_TAKEN,	/* an skb that was since handed to the driver */
	NOTE_PIPE,	/* a pipe that was spliced to or from */
};

struct kprobe;
struct net_device;
struct sk_buff;
struct sock;

/* These numbers are in debugfs. */
enum watch_state {
	WATCH_WAITING,	/* for the module's first load */
	WATCH_LOADED,
	WATCH_SETTLING,	/* the module has gone, but deferred frees may yet come */
	WATCH_SETTLED,
	WATCH_STOPPED,	/* before it had settled, so what is live says nothing of leaks */
};

struct watch_text {
	unsigned long start;
	unsigned long size;	/* written last, and 0 while there is no such text */
};

struct watch {
	struct list_head active;	/* under watch_lock, and read by probes under RCU */
	struct watch_text text, init_text;
	struct sdepot_ledger *ledger;
	bool whole_kernel;
	unsigned long page_orders;	/* a bit for each that was ever recorded */
	atomic_long_t missed;		/* events that are known to have gone unseen */
	atomic_long_t unprobed;		/* calls that have yet to reach their return probe */
	const struct task_struct *remover;	/* the last to look the live module up by name */

	/* Written under watch_lock. */
	struct list_head node;
	const struct module *mod;	/* stays until our notifier has had the lock */
	struct ftrace_ops callbacks;
	struct kprobe **breakpoints;	/* for the callbacks that ftrace cannot see */
	unsigned int nr_breakpoints;
	bool unseen_calls;		/* some function has neither */
	enum watch_state state;
	bool is_active;
	bool from_init;			/* it has seen all of every load */
	unsigned int loads;

	struct work_struct settle_work;
	struct sdepot_tracker tracker;
	char name[MODULE_NAME_LEN];
};

static inline bool in_text(const struct watch_text *text, unsigned long ip)
{
	/* Pairs with set_text(). */
	unsigned long size = smp_load_acquire(&text->size);

	return ip - 1 - READ_ONCE(text->start) < size;
}

/* @ip is a return address, and so belongs to the code just before it. */
static inline bool watch_owns(const struct watch *watch, unsigned long ip)
{
	return in_text(&watch->text, ip) || in_text(&watch->init_text, ip);
}

/* watch.c */
extern struct mutex watch_lock;
extern struct list_head watch_list, watch_active;
int watch_start(const char *name, struct sdepot_ledger_config config);
void watch_stop(struct watch *watch);
void watch_destroy(struct watch *watch);
struct watch *watch_find(const char *name);
int watch_follow_modules(void);
void watch_leave_modules(void);

#define for_each_active_watch(watch) \
	list_for_each_entry_rcu(watch, &watch_active, active, rcu_read_lock_sched_held())

/* verdict.c */
void verdict_init(struct watch *watch);
void verdict_add_file(struct watch *watch);
void verdict_set_state(struct watch *watch, enum watch_state state);

/* hasten.c */
void hasten_frees(void);

/* rules.c */
enum watch_allocator { UNKNOWN, SLAB, PAGES, VMALLOC, PERCPU, DMA, HANDLE, NR_ALLOCATORS };
extern const char * const watch_allocators[NR_ALLOCATORS];
struct sdepot_origin watch_classify(const struct sdepot_tracker *tracker, char *text);

/* events.c */
void took_slab(const void *addr, size_t size);
void took_pages(const struct page *page, unsigned int order);
void took_vmalloc(const void *addr, size_t size);
void took_percpu(const void __percpu *addr, size_t size);
void took_dma(const void *addr, size_t size);
void took_handle(unsigned long handle, size_t size, unsigned long traced);
void freed_slab(const void *addr);
void let_go(void *addr);
void freed_pages(const struct page *page, unsigned int order);
void freed_vmalloc(const void *addr);
void freed_percpu(const void __percpu *addr);
void freed_handle(unsigned long handle);
void forget_pages(struct watch *watch, unsigned long pfn, unsigned int order);
void resized(const void *addr, size_t size);
bool count_unprobed(int delta);

/* notes.c */
void note_object(const void *object, enum watch_note note);
void note_arguments(struct watch *watch, unsigned long first, unsigned long second);
void packet_freed(const void *skb);
void packet_given(const struct sk_buff *skb, const struct net_device *dev, const struct sock *sk);

/* census.c */
bool census_take(struct watch *watch);

/* callbacks.c */
void callbacks_follow(struct watch *watch, const struct module *mod);
void callbacks_leave(struct watch *watch);

/* tailcalls.c and exit.c. A kernel with frame pointers makes no tail calls. */
#ifdef CONFIG_UNWINDER_ORC
int tailcalls_attach(void);
void tailcalls_detach(void);
void tailcalls_expect(struct watch *watch, struct pt_regs *regs, bool at_breakpoint);
unsigned int tailcalls_restore(unsigned long *frames, unsigned int nr);
unsigned int tailcalls_restore_ida_user(unsigned long *frames, unsigned int nr);
void exit_note_lookup(const char *name, size_t len);
unsigned int exit_find_lost(const unsigned long *frames, unsigned int nr, unsigned long *ip);
#else
static inline int tailcalls_attach(void) { return 0; }
static inline void tailcalls_detach(void) {}
static inline void tailcalls_expect(struct watch *watch, struct pt_regs *regs, bool at_breakpoint) {}
static inline unsigned int tailcalls_restore(unsigned long *frames, unsigned int nr) { return nr; }
static inline unsigned int tailcalls_restore_ida_user(unsigned long *frames, unsigned int nr)
{
	return nr;
}
#endif

/* untraced.c */
#ifdef CONFIG_X86_64
void untraced_follow(struct watch *watch, const struct module *mod);
void untraced_leave(struct watch *watch);
#else
static inline void untraced_follow(struct watch *watch, const struct module *mod) {}
static inline void untraced_leave(struct watch *watch) {}
#endif

/* hooks.c, functions.c and probes.c */
int hooks_attach(void);
void hooks_detach(void);
void detach_ftrace(struct ftrace_ops *ops);
int probes_attach(void);
void probes_detach(void);

#endif /* _SDEPOT_WATCH_H */

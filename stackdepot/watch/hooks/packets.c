// SPDX-License-Identifier: GPL-2.0
/*
 * An skb's head can come from NAPI's per-CPU cache and go back there, with no slab event.
 * The tracepoint consume_skb sees the remaining way back.
 */
#include "../events.h"
#include "packets.h"

static void head_done(const struct open_call *call, unsigned long skb)
{
	if (skb)
		event_alloc(make_key(KEY_SLAB, skb), sizeof(struct sk_buff), SLAB,
			    .may_repeat = true, .call = call);
}

static void await_head(const struct hooked_call *call)
{
	await_result(call, CALL_FOR_PACKET, head_done, NULL, 0);
}

ON_CALL(__alloc_skb, struct sk_buff *, unsigned int, size, gfp_t, gfp, int, flags, int, node)
{
	await_head(call);
}

ON_CALL(napi_alloc_skb, struct sk_buff *, struct napi_struct *, napi, unsigned int, size)
{
	await_head(call);
}

ON_CALL(__napi_alloc_skb, struct sk_buff *, struct napi_struct *, napi, unsigned int, size,
	gfp_t, gfp)
{
	await_head(call);
}

ON_CALL(napi_build_skb, struct sk_buff *, void *, data, unsigned int, size)
{
	await_head(call);
}

static void heads_done(const struct open_call *call, unsigned long nr)
{
	void * const *heads = call->object;
	u32 i;

	for (i = 0; i < (u32)nr; i++)
		head_done(call, (unsigned long)heads[i]);
}

ON_CALL(napi_skb_cache_get_bulk, u32, void **, heads, u32, nr)
{
	await_result(call, CALL_FOR_PACKET, heads_done, heads, 0);
}

ON_CALL(__napi_kfree_skb, void, struct sk_buff *, skb, enum skb_drop_reason, reason)
{
	event_free_slab(skb);
}

ON_CALL(__kfree_skb_defer, void, struct sk_buff *, skb)
{
	event_free_slab(skb);
}

ON_CALL(napi_skb_free_stolen_head, void, struct sk_buff *, skb)
{
	event_free_slab(skb);
}

ON_CALL(skb_attempt_defer_free, void, struct sk_buff *, skb)
{
	event_free_slab(skb);
}

/* A pool stays until its last page is back. A page that never will be is a leak by itself. */
ON_CALL(page_pool_destroy, void, struct page_pool *, pool)
{
	if (!pool || refcount_read(&pool->user_cnt) != 1)
		return;
	event_free_slab(pool);
	event_free_slab(pool->ring.queue);
	event_free_vmalloc(pool->ring.queue);
#ifdef CONFIG_PAGE_POOL_STATS
	event_free(key_of(KEY_PERCPU, pool->recycle_stats));
#endif
}

const struct function_hook *const packet_hooks[] = {
	&__alloc_skb_hook, &napi_alloc_skb_hook, &__napi_alloc_skb_hook, &napi_build_skb_hook,
	&napi_skb_cache_get_bulk_hook, &__napi_kfree_skb_hook, &__kfree_skb_defer_hook,
	&napi_skb_free_stolen_head_hook, &skb_attempt_defer_free_hook, &page_pool_destroy_hook,
	NULL
};

// SPDX-License-Identifier: GPL-2.0
/* Write argv[1] made-up allocations as NetTrace. None is freed, and every tenth has a new stack. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/nettrace.h"

static void feed(struct timeline *timeline, struct sdepot_event head, const char *text)
{
	uint32_t room[32] = {};
	struct sdepot_event *event = memcpy(room, &head, sizeof(head));

	event->words = g_strlcpy(event->text, text, 64) / 4 + 1;
	if (timeline_feed(timeline, room, sizeof(head) + event->words * 4) <= 0)
		abort();
}

int main(int argc, char **argv)
{
	struct timeline *timeline = timeline_new(&nettrace, output_open("/dev/null", false));
	unsigned long nr = strtoul(argv[1], NULL, 10);
	char frame[64];

	feed(timeline,
	     (struct sdepot_event){ 1, SDEPOT_EVENTS_VERSION, .type = SDEPOT_EVENT_START }, "");
	for (unsigned long n = 0; n < nr; n++) {
		uint32_t stack = n / 10 + 1;

		for (int i = 0; !(n % 10) && i < 13; i++) {
			snprintf(frame, sizeof(frame), "function_%u+0x1/0x2",
				 (stack * 13 + i) % 5000);
			feed(timeline, (struct sdepot_event){ .type = SDEPOT_EVENT_FRAME }, frame);
		}
		if (!(n % 10))
			feed(timeline,
			     (struct sdepot_event){ .type = SDEPOT_EVENT_STACK, .stack = stack },
			     "");
		feed(timeline, (struct sdepot_event){ n, n, 64, stack, .tid = 7, .stack = stack,
						      .type = SDEPOT_EVENT_ALLOC }, "");
	}
	nettrace.end(timeline->time);
	output_close(timeline->out);
	return timeline->events != nr;
}

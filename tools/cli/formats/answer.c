// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/messages.h"
#include "formats/answer.h"

static pid_t owes;	/* the process that has yet to answer, and so not one of its children */
static int fd = -1;	/* standard output as we got it */
static struct output *out;

static void on_any_exit(int status, void *unused)
{
	/* --help is no outcome. */
	if (status)
		json_answer_if_none(status);
}

/* Call this before any atexit(), so that what those handlers say is in the answer. */
void promise_json_answer(void)
{
	owes = getpid();
	fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	on_exit(on_any_exit, NULL);
}

/* Return an open map. */
yajl_gen json_begin_answer(void)
{
	yajl_gen json;

	owes = 0;
	out = output_to(fd);
	json = json_open(out, true);
	yajl_gen_map_open(json);
	json_int_field(json, "version", 1);
	return json;
}

/* The reason for an exit comes before any complaint of the cleaning up. */
void put_error(yajl_gen json)
{
	const GPtrArray *messages = messages_so_far();

	json_text_field(json, "error",
			fatal_message() ?: messages->len ? messages->pdata[messages->len - 1] : "failed");
	json_begin_array(json, "messages");
	for (unsigned int i = 0; i < messages->len; i++)
		json_text(json, messages->pdata[i]);
	yajl_gen_array_close(json);
}

void json_end_answer(yajl_gen json)
{
	yajl_gen_map_close(json);
	yajl_gen_free(json);
	output_close(out);
}

/* exit() does this by itself, but _exit() does not. */
void json_answer_if_none(int status)
{
	yajl_gen json;

	if (owes != getpid() || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return;
	json = json_begin_answer();
	json_text_field(json, "verdict", "error");
	json_int_field(json, "status", status);
	put_error(json);
	json_end_answer(json);
}

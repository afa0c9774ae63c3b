/* SPDX-License-Identifier: GPL-2.0 */
/* Under --json, standard output gets exactly one JSON object, however the run ends. */
#ifndef FORMATS_ANSWER_H
#define FORMATS_ANSWER_H

#include "formats/json.h"

void promise_json_answer(void);
yajl_gen json_begin_answer(void);
void put_error(yajl_gen json);
void json_end_answer(yajl_gen json);
void json_answer_if_none(int status);

#endif /* FORMATS_ANSWER_H */

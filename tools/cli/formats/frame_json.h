/* SPDX-License-Identifier: GPL-2.0 */
/* Frames for scripts. */
#ifndef FORMATS_FRAME_JSON_H
#define FORMATS_FRAME_JSON_H

#include "common/frames.h"
#include "formats/json.h"

void put_frame(yajl_gen json, const struct frame *frame);
void put_frame_maps(yajl_gen json, const struct frame *frame);

#endif /* FORMATS_FRAME_JSON_H */

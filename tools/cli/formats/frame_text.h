/* SPDX-License-Identifier: GPL-2.0 */
/* Frames for people, with their source lines where those are known. */
#ifndef FORMATS_FRAME_TEXT_H
#define FORMATS_FRAME_TEXT_H

#include "common/frames.h"

void print_place(const struct frame *frame);
void print_frame(const char *indent, const char *text, const struct frame *frame);

#endif /* FORMATS_FRAME_TEXT_H */

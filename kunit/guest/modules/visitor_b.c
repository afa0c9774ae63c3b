// SPDX-License-Identifier: GPL-2.0
#define VISITOR(name)	visitor_b_##name
#define FRAME		48
#include "visitor.h"

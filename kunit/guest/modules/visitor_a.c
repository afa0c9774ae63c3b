// SPDX-License-Identifier: GPL-2.0
#define VISITOR(name)	visitor_a_##name
#define FRAME		16
#include "visitor.h"

// SPDX-License-Identifier: GPL-2.0
#include "common/options.h"

struct options options = { .repeat = 1, .delay = 1, .hz = 250 };

// SPDX-License-Identifier: GPL-2.0
/* Kbuild does not let two modules share an object. */
#include "../helpers/corpus.c"

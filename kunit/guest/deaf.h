/* SPDX-License-Identifier: GPL-2.0 */
/* Where deaf.c listens. */
#define DEAF_PORT	9999
#define DEAF_GROUP	RTNLGRP_NOTIFY

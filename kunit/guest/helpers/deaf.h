/* SPDX-License-Identifier: GPL-2.0 */
/* Where deaf.c listens. */
#define DEAF_PORT	9999
#define DEAF_KEEPER	9998	/* it takes two pages from each connection to this port */
#define DEAF_GROUP	RTNLGRP_NOTIFY
#define DEAF_UNIX	{ AF_UNIX, "\0deaf" }

/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/value.h"

/* What does not apply is VALUE_NULL. */
struct socket_address {
	struct value text; /* 127.0.0.1:80, [::1]:80, /run/x, @abstract; or its bytes, in hex */
	struct value family;
	struct value port;
};

/* From the bytes of a struct sockaddr, known or not. The strings are in `room`, or static. */
struct socket_address socket_address_read(const struct value *bytes, struct buf *room);

// SPDX-License-Identifier: MIT
#include "model/socket_address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "model/constants.h"

union address {
	sa_family_t family;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static void format_local(const char *path, size_t len, struct buf *out)
{
	bool is_abstract = len && !*path;

	buf_str(out, is_abstract ? "@" : "");
	buf_add(out, path + is_abstract, is_abstract ? len - 1 : strnlen(path, len));
}

static bool is_internet(const union address *address)
{
	return address->family == AF_INET || address->family == AF_INET6;
}

/* Returns the port, or -1. */
static int format_address(const union address *address, size_t len, struct buf *out)
{
	char host[INET6_ADDRSTRLEN];
	int port = ntohs(address->v4.sin_port);

	if (address->family == AF_INET && len >= offsetof(struct sockaddr_in, sin_zero)) {
		inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host));
		buf_printf(out, "%s:%d", host, port);
		return port;
	}
	if (address->family == AF_INET6 && len >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host));
		buf_printf(out, "[%s]:%d", host, port);
		return port;
	}
	len -= sizeof(address->family);
	if (address->family == AF_UNIX)
		format_local(address->local.sun_path, len, out);
	else
		value_format(&(struct value){ VALUE_BYTES, .len = len,
					      .bytes = address->local.sun_path },
			     out);
	return -1;
}

struct socket_address socket_address_read(const struct value *bytes, struct buf *room)
{
	enum value_state lack = bytes->state == VALUE_OK    ? VALUE_NULL
				: bytes->state == VALUE_CUT ? VALUE_UNREADABLE
							    : bytes->state;
	struct socket_address read = { { VALUE_STR, lack },
				       { VALUE_STR, lack },
				       { VALUE_UINT, lack } };
	size_t len = MIN(bytes->len, sizeof(struct sockaddr_un));
	union address address = { 0 };
	const char *family;
	int port;

	if (!value_is_known(bytes) || bytes->type != VALUE_BYTES || len < sizeof(address.family))
		return read;
	memcpy(&address, bytes->bytes, len);
	room->len = 0;
	port = format_address(&address, len, room);
	/* Of a host's number, a part is no use. */
	if (port < 0 && is_internet(&address) && bytes->state == VALUE_CUT) {
		room->len = 0;
		port = len >= offsetof(struct sockaddr_in, sin_addr) ? ntohs(address.v4.sin_port)
								     : -1;
	} else {
		read.text =
			(struct value){ VALUE_STR, port < 0 ? bytes->state : VALUE_OK, room->len };
		read.port.state = VALUE_NULL;
	}
	if (port >= 0)
		read.port = (struct value){ VALUE_UINT, .u = port };
	family = constants_choice(&address_families, address.family);
	if (family)
		buf_str(room, family);
	else
		buf_u64(room, address.family);
	read.text.bytes = room->data;
	read.family = (struct value){ VALUE_STR, .len = room->len - read.text.len,
				      .bytes = room->data + read.text.len };
	return read;
}

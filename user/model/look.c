// SPDX-License-Identifier: MIT
#include "model/look.h"

#include <arpa/inet.h>

_Static_assert(SHOWN_ROOM >= INET6_ADDRSTRLEN, "an address must fit");

static const char *spelling(const struct stream_field *field, const struct value *value, char *room)
{
	if (value->type == VALUE_BYTES && field->look == LOOK_IPV6 && value->len == IPV6_SIZE)
		return inet_ntop(AF_INET6, value->bytes, room, SHOWN_ROOM);
	if (value->type > VALUE_HEX)
		return NULL;
	if (field->look == LOOK_IPV4)
		return inet_ntop(AF_INET, &(uint32_t){ htonl(value->u) }, room, SHOWN_ROOM);
	return field->enumeration ? enumeration_name(field->enumeration, value->u) : NULL;
}

struct value field_shown(const struct stream_field *field, const struct value *value,
			 char room[SHOWN_ROOM])
{
	const char *text = value->state == VALUE_OK ? spelling(field, value, room) : NULL;

	return text ? (struct value){ .type = VALUE_STR, .len = strlen(text), .bytes = text }
		    : *value;
}

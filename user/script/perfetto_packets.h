/* SPDX-License-Identifier: MIT */
/* The packets of a Perfetto trace, and the numbers of their fields. */
#pragma once

#include "base/protobuf.h"

enum {
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT,
	PACKET_INTERNED,
	PACKET_FLAGS,
	PACKET_COMPRESSED = 50,
	PACKET_TRACK = 60,
	PACKET_SAMPLE = 66,
};
enum {
	STATE_CLEARED = 1,
	STATE_NEEDED,
}; /* a packet's flags */
enum {
	TRACK_UUID = 1,
	TRACK_NAME,
	TRACK_PROCESS,
	TRACK_THREAD,
	TRACK_PARENT,
	TRACK_COUNTER = 8,
};
enum {
	TASK_PID = 1,
	TASK_TID,
	TASK_THREAD_NAME = 5,
	TASK_PROCESS_NAME,
};
enum {
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_COUNT = 30,
	EVENT_FLOW_START = 47,
	EVENT_FLOW_END,
};
enum {
	ANNOTATION_UINT = 3,
	ANNOTATION_INT,
	ANNOTATION_DOUBLE,
	ANNOTATION_STRING,
	ANNOTATION_NAME = 10,
};

enum track_event_type {
	SLICE_BEGIN = 1,
	SLICE_END,
	INSTANT,
	COUNTER,
};

#define TRACE_PACKET 1

/* A packet, and the one message in it. */
struct packet {
	struct buf *out;
	size_t packet;
	size_t message;
};

/* `time_ns` is NULL for a packet that has no time. */
static inline struct packet packet_open(struct buf *out, const uint64_t *time_ns,
					unsigned int flags, unsigned int field)
{
	struct packet packet = { out, proto_open(out, TRACE_PACKET) };

	if (time_ns)
		proto_uint(out, PACKET_TIME, *time_ns);
	proto_uint(out, PACKET_SEQUENCE, 1);
	if (flags)
		proto_uint(out, PACKET_FLAGS, flags);
	packet.message = proto_open(out, field);
	return packet;
}

static inline struct packet event_open(struct buf *out, enum track_event_type type, uint64_t track,
				       uint64_t time_ns)
{
	struct packet packet = packet_open(out, &time_ns, 0, PACKET_EVENT);

	proto_uint(out, EVENT_TYPE, type);
	proto_uint(out, EVENT_TRACK, track);
	return packet;
}

static inline void packet_close(struct packet packet)
{
	proto_close(packet.out, packet.message);
	proto_close(packet.out, packet.packet);
}

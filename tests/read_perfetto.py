#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""read_perfetto.py TRACE SQL: prints the rows of a query, separated by tabs.

It builds a few of the tables of Perfetto's trace processor, by the same rules: packets are sorted by
time, ties stay in order, an end closes the innermost slice, and an arrow must start before it ends.
"""
import collections
import sqlite3
import sys
import zlib

SCHEMA = """
create table thread(utid, pid, tid, name);
create table thread_track(id, utid, is_own);
create table slice(id integer primary key, ts, dur, depth, name, track_id);
create table args(slice_id, key, value);
create table flow(slice_out, slice_in);
create table counter(ts, track_id, name, value);
create table perf_sample(ts, tid, stack);
create view thread_slice as select slice.*, is_own, tid, pid, thread.name as thread_name
    from slice join thread_track on track_id = thread_track.id join thread using (utid);
"""


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def message(data):
    """The values of each field."""
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = (8, at) if tag & 7 == 1 else varint(data, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        fields[tag >> 3].append(value)
    assert at == len(data)
    return fields


def packets(data):
    for packet in map(message, message(data)[1]):
        yield from packets(zlib.decompress(packet[50][0])) if packet[50] else [packet]


def text(values):
    return values[0].decode() if values else None


class Trace:
    def __init__(self):
        self.db = sqlite3.connect(":memory:")
        self.db.executescript(SCHEMA)
        self.tracks, self.interned, self.flows = {}, collections.defaultdict(dict), {}
        self.open = collections.defaultdict(list)

    def add(self, table, *row):
        return self.db.execute(f"insert into {table} values ({','.join('?' * len(row))})", row).lastrowid

    def describe(self, track):
        uuid = track[1][0]
        for thread in map(message, track[4]):
            self.db.execute("delete from thread where utid = ?", (uuid,))
            self.add("thread", uuid, thread[1][0], thread[2][0], text(thread[5]))
        if uuid not in self.tracks and (track[4] or track[5]):
            self.add("thread_track", uuid, track[5][0] if track[5] else uuid, not track[5])
        self.tracks[uuid] = text(track[2])

    def read_untimed(self, packet):
        for track in packet[60]:
            self.describe(message(track))
        if packet[13] == [1]:
            self.interned.clear()
        for kind, entries in message(b"".join(packet[12])).items():
            self.interned[kind].update((entry[1][0], entry) for entry in map(message, entries))
        for sample in map(message, packet[66]):
            frames = [self.interned[6][frame] for frame in self.interned[7][sample[4][0]][2]]
            names = [text(self.interned[5][frame[2][0]][2]) for frame in frames]
            self.add("perf_sample", packet[8][0], sample[3][0], ";".join(names))

    def read_event(self, ts, event):
        kind, track = event[9][0], event[11][0]
        name, stack = self.tracks[track], self.open[track]
        if kind == 4:
            self.add("counter", ts, track, name, event[30][0])
            return
        if kind == 2:
            own = stack.pop()
            self.db.execute("update slice set dur = ? - ts where id = ?", (ts, own))
        else:
            own = self.add("slice", None, ts, 0, len(stack), text(event[23]), track)
            stack += [own] * (kind == 1)
        for arg in map(message, event[4]):
            self.add("args", own, text(arg[10]), (arg[4][0] + 2**63) % 2**64 - 2**63 if arg[4] else text(arg[6]))
        self.flows.update((flow, own) for flow in event[47])
        for flow in event[48]:
            self.add("flow", self.flows.pop(flow), own)


def main(path, query):
    trace = Trace()
    with open(path, "rb") as file:
        everything = list(packets(file.read()))
    assert everything[0][13] == [1] and all(packet[10] == [1] for packet in everything)
    for packet in everything:
        trace.read_untimed(packet)
    for packet in sorted((packet for packet in everything if packet[11]), key=lambda packet: packet[8]):
        trace.read_event(packet[8][0], message(packet[11][0]))
    assert not any(trace.open.values()) and not trace.flows
    for row in trace.db.execute(query):
        print(*row, sep="\t")


main(*sys.argv[1:])

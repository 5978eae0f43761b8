// SPDX-License-Identifier: MIT
#include "symbols/range_map.h"

#include "check.h"
#include "random.h"

#define SPACE 200

struct cell {
	void *value;
	uint64_t offset;
};

/* The model is a plain array with a cell for each address. */
static void test_against_model(void)
{
	struct cell cells[SPACE] = {};
	AUTO(range_map_free) struct range_map map = {}, copy = {};
	char values[40];

	for (size_t i = 0; i < sizeof(values); i++) {
		uint64_t start = random_below(SPACE), end = start + random_below(50);
		struct range range = { start, MIN(end, SPACE), random_below(1000), &values[i] };

		range_map_put(&map, range);
		for (uint64_t address = range.start; address < range.end; address++) {
			cells[address].value = range.value;
			cells[address].offset = range.offset + address - start;
		}
	}
	range_map_put_all(&copy, &map);
	CHECK_INT(copy.count, map.count);
	for (uint64_t address = 0; address < SPACE; address++) {
		const struct range *found = range_map_find(&copy, address);

		CHECK((found ? found->value : NULL) == cells[address].value);
		if (found)
			CHECK_INT(found->offset + address - found->start, cells[address].offset);
	}
	CHECK(!range_map_find(&map, UINT64_MAX));
}

struct picture {
	struct range_snapshot *snapshot;
	struct cell cells[SPACE];
};

static void check_and_release(struct picture *picture)
{
	for (uint64_t address = 0; picture->snapshot && address < SPACE; address++) {
		const struct range *found = range_snapshot_find(picture->snapshot, address);

		CHECK((found ? found->value : NULL) == picture->cells[address].value);
		if (found)
			CHECK_INT(found->offset + address - found->start,
				  picture->cells[address].offset);
	}
	if (picture->snapshot)
		range_snapshot_release(picture->snapshot);
}

static void count_range(void *count, UNUSED const struct range *range)
{
	++*(size_t *)count;
}

/* The first snapshot lasts throughout, and must not keep all that came and went meanwhile. */
static void test_snapshots(void)
{
	struct picture now = {}, pictures[6] = {};
	AUTO(range_map_free) struct range_map map = {};
	size_t kept = 0;
	char values[3];

	for (int step = 0; step < 3000; step++) {
		uint64_t start = random_below(SPACE), end = start + random_below(50);
		struct range range = { start, MIN(end, SPACE), start + random_below(2),
				       &values[random_below(3)] };

		if (step == 20 || !random_below(3)) {
			struct picture *picture = &pictures[step == 20 ? 0 : 1 + random_below(5)];

			check_and_release(picture);
			*picture = now;
			picture->snapshot = range_map_snapshot(&map);
		} else if (!random_below(40)) {
			range_map_free(&map);
			now = (struct picture){};
		} else {
			range_map_put(&map, range);
			for (uint64_t at = range.start; at < range.end; at++)
				now.cells[at] =
					(struct cell){ range.value, range.offset + at - start };
		}
	}
	for (size_t i = 1; i < ARRAY_SIZE(pictures); i++)
		check_and_release(&pictures[i]);
	range_map_visit(&map, count_range, &kept);
	CHECK(kept <= map.count + SPACE);
	check_and_release(&pictures[0]);
	CHECK(!map.latest);
}

int main(void)
{
	random_start();
	for (int i = 0; i < 500; i++)
		test_against_model();
	for (int i = 0; i < 10; i++)
		test_snapshots();
	return 0;
}

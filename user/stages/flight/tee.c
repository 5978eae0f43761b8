// SPDX-License-Identifier: MIT
#include "stages/flight/tee.h"

#include "base/mem.h"

struct tee {
	struct stage stage;
	struct record_sink *side;
};

static int tee_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct tee *tee = container_of(sink, struct tee, stage.sink);

	return tee->side->write(tee->side, record, err) ?: stage_pass(&tee->stage, record, err);
}

static int tee_close(struct record_sink *sink, struct error *err)
{
	struct tee *tee AUTO_FREE = container_of(sink, struct tee, stage.sink);

	return tee->side->close(tee->side, err) | stage_close_next(&tee->stage, err);
}

void tee_append(struct chain *chain, struct chain *side)
{
	struct tee *tee = xcalloc(1, sizeof(*tee));

	*tee = (struct tee){ { { tee_write, stage_flush, tee_close } },
			     chain_end(side, nowhere()) };
	chain_append(chain, &tee->stage, chain->info);
}

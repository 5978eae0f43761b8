// SPDX-License-Identifier: MIT
#include "model/late_names.h"

#include "base/mem.h"

#define ENTRY_OVERHEAD 96

void late_name_put(struct buf *out, const struct late_name *name)
{
	buf_varint(out, name->ticket);
	buf_varint(out, name->offset);
	buf_add(out, name->sym, strlen(name->sym) + 1);
}

bool late_name_take(struct cursor *in, struct late_name *name)
{
	if (!in->left)
		return false;
	name->ticket = cursor_varint(in);
	name->offset = cursor_varint(in);
	name->sym = cursor_string(in);
	return !in->failed;
}

void ticket_table_add(struct ticket_table *table, const struct late_name *name)
{
	size_t nr_texts = table->texts.count;
	const struct strmap_entry *text = strmap_add(&table->texts, name->sym, strlen(name->sym));
	struct late_name kept = { name->ticket, name->offset, text->key };

	free(idmap_put(&table->by_ticket, name->ticket, xmemdup(&kept, sizeof(kept))));
	table->bytes += ENTRY_OVERHEAD + (text->index == nr_texts ? ENTRY_OVERHEAD + text->len : 0);
}

void ticket_table_free(struct ticket_table *table)
{
	idmap_free(&table->by_ticket, free);
	strmap_free(&table->texts, NULL);
	table->bytes = 0;
}

void ticket_table_redeem(const struct ticket_table *table, struct frame *frame)
{
	const struct late_name *name;

	if (!frame_ticket(frame))
		return;
	name = idmap_get(&table->by_ticket, frame_ticket(frame));
	frame->sym = name ? name->sym : NULL;
	frame->offset = frame->sym ? name->offset + (frame->offset & 1) : 0;
}

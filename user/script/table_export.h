/* SPDX-License-Identifier: MIT */
/* --prometheus: a stage that adds up the tables that pass it, and keeps their totals in a file. */
#pragma once

#include "base/exposition.h"
#include "stages/stage.h"

/* Appends nothing if the file has no path. Borrows it. */
int table_export_append(struct chain *chain, const struct exposition *file, struct error *err);

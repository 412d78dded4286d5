/* SPDX-License-Identifier: GPL-2.0 */
/* RFC 4180 records, a cell at a time. Start with "struct csv csv = { .stream = stream }". */
#ifndef REPORT_CSV_H
#define REPORT_CSV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
	FILE *stream;
	bool in_record;
};

/* Quoted as needed, and never read as a formula by a spreadsheet. NULL gives an empty cell. */
void csv_text(struct csv *csv, const char *text);
void csv_u64(struct csv *csv, uint64_t value);
/* NaN and infinities give an empty cell. */
void csv_double(struct csv *csv, double value);
void csv_end_record(struct csv *csv);

#endif

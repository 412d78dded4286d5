// SPDX-License-Identifier: GPL-2.0
#include "dcb/timeline.h"

static const struct column span_columns[] = { COLUMN("lane", "Lane", UNIT_TEXT, 0),
					      COLUMN("paused", "Paused", UNIT_BOOL, 0),
					      COLUMN("from_ns", "From", UNIT_NS, 0),
					      COLUMN("to_ns", "To", UNIT_NS, 0),
					      {} };

const struct column timeline_columns[] = { COLUMN_SUB_ROWS("timeline", span_columns), {} };

static void extend(struct lane *lane, bool paused, double to_ns)
{
	struct row *span;

	if (to_ns <= lane->end_ns)
		return;
	span = row_add_sub_row(lane->row, "timeline");
	row_set_text(span, "lane", lane->name);
	row_set_bool(span, "paused", paused);
	row_set_double(span, "from_ns", lane->end_ns);
	row_set_double(span, "to_ns", to_ns);
	lane->end_ns = to_ns;
}

void lane_add(struct lane *lane, double from_ns, double to_ns)
{
	extend(lane, false, from_ns);
	extend(lane, true, to_ns);
}

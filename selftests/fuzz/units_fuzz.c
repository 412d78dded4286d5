// SPDX-License-Identifier: GPL-2.0
/* The first byte is a unit, and the rest a quantity as a user typed it. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "util/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum unit unit;
	uint64_t whole;
	double real;
	char *text;

	if (!size)
		return 0;
	unit = data[0] % UNIT_TEXT;
	text = strndup((const char *)data + 1, size - 1);
	if (!text)
		return 0;
	parse_whole(text, unit, &whole);
	if (!parse_real(text, unit, &real))
		human(real, unit);
	free(text);
	return 0;
}

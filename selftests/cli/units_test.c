// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "kselftest_harness.h"
#include "util/macros.h"
#include "util/text.h"
#include "util/units.h"

#define ROUNDS 20000

static unsigned short seed[3] = { 2544, 2889, 8239 };

static uint64_t random_below(uint64_t limit)
{
	return nrand48(seed) % limit;
}

/* Of every magnitude. */
static uint64_t random_u64(void)
{
	return ((uint64_t)jrand48(seed) << 32 | (uint32_t)jrand48(seed)) >> random_below(64);
}

static void random_text(char *text, size_t size, const char *alphabet)
{
	size_t length = random_below(size);

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[random_below(strlen(alphabet))];
	text[length] = '\0';
}

TEST(whole_numbers_are_exact)
{
	static const struct {
		const char *text;
		enum unit unit;
		uint64_t value;
	} cases[] = {
		{ "0", UNIT_COUNT, 0 },
		{ "010", UNIT_COUNT, 10 },
		{ "1.5k", UNIT_COUNT, 1500 },
		{ "1e6", UNIT_COUNT, 1000000 },
		{ "0x8100", UNIT_COUNT, 0x8100 },
		{ "18446744073709551615", UNIT_COUNT, UINT64_MAX },
		{ "1.000000000000000000000000", UNIT_COUNT, 1 },
		{ "4KiB", UNIT_BYTES, 4096 },
		{ "1.1s", UNIT_NS, 1100000000 },
		{ ".5MS", UNIT_NS, 500000 },
		{ "200 us", UNIT_NS, 200000 },
		{ "2min", UNIT_NS, 120000000000 },
		{ "1.5h", UNIT_SECONDS, 5400 },
		{ "2.5Gbps", UNIT_BPS, 2500000000 },
		{ "100g", UNIT_BPS, 100000000000 },
		{ "20mbit", UNIT_BPS, 20000000 },
		{ "14.88Mpps", UNIT_FPS, 14880000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 42;

		EXPECT_EQ(0, parse_whole(cases[i].text, cases[i].unit, &value));
		EXPECT_EQ(cases[i].value, value);
	}
}

TEST(bad_syntax_is_refused)
{
	const char *const *text = STRINGS("", " 1", "1 ", "-1", "+1", "nan", "inf", ".", "1.", "k",
					  "1..2", "1.2.3", "1,5", "1kk", "1x", "1e", "0x", "0x-1",
					  "0x1p3", "1s", "5%");
	uint64_t whole;
	double real;

	for (; *text; text++) {
		EXPECT_EQ(-EINVAL, parse_whole(*text, UNIT_COUNT, &whole));
		EXPECT_EQ(-EINVAL, parse_real(*text, UNIT_COUNT, &real));
	}
	EXPECT_EQ(-EINVAL, parse_whole("10GBps", UNIT_BPS, &whole));
}

TEST(overflow_and_fractions_are_refused)
{
	uint64_t whole;
	double real;

	EXPECT_EQ(-ERANGE, parse_whole("18446744073709551616", UNIT_COUNT, &whole));
	EXPECT_EQ(-ERANGE, parse_whole("0x10000000000000000", UNIT_COUNT, &whole));
	EXPECT_EQ(-ERANGE, parse_whole("6000000h", UNIT_NS, &whole));
	EXPECT_EQ(-ERANGE, parse_real("1e400", UNIT_NONE, &real));
	EXPECT_EQ(-ERANGE, parse_real("1e-400", UNIT_NONE, &real));
	EXPECT_EQ(-ERANGE, parse_real("1e99999999999999999999", UNIT_NONE, &real));
	EXPECT_EQ(-EDOM, parse_whole("1.5", UNIT_COUNT, &whole));
	EXPECT_EQ(-EDOM, parse_whole("0.5ns", UNIT_NS, &whole));
}

TEST(any_time_survives_being_written_in_seconds)
{
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t ns = random_u64(), parsed;
		char text[32];

		snprintf(text, sizeof(text), "%llu.%09llus", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
		ASSERT_EQ(0, parse_whole(text, UNIT_NS, &parsed));
		ASSERT_EQ(ns, parsed);
	}
}

TEST(reals_agree_with_strtod)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[48];
		double parsed;

		snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu64, random_below(1000000),
			 random_below(1000000));
		ASSERT_EQ(0, parse_real(text, UNIT_PERCENT, &parsed));
		ASSERT_TRUE(parsed == strtod(text, NULL));
	}
}

TEST(both_parsers_agree_on_random_text)
{
	int accepted = 0;

	for (int round = 0; round < 10 * ROUNDS; round++) {
		enum unit unit = random_below(UNIT_TEXT);
		uint64_t whole;
		char text[10];
		double real;

		random_text(text, sizeof(text), "00112599..eE-+ xkMGimnsh%");
		if (parse_whole(text, unit, &whole))
			continue;
		accepted++;
		ASSERT_EQ(0, parse_real(text, unit, &real));
		ASSERT_TRUE(fabs(real - whole) <= real * 1e-15);
	}
	EXPECT_GT(accepted, 1000);
}

TEST(what_is_printed_can_be_typed)
{
	static const enum unit units[] = { UNIT_NS, UNIT_FPS, UNIT_BPS, UNIT_PERCENT, UNIT_COUNT };

	for (int round = 0; round < ROUNDS; round++) {
		enum unit unit = units[random_below(ARRAY_SIZE(units))];
		double value = random_u64() / 1000.0, parsed;

		ASSERT_EQ(0, parse_real(human(value, unit).text, unit, &parsed));
		ASSERT_TRUE(fabs(parsed - value) <= value * 0.005);
	}
}

TEST(human_units)
{
	static const struct {
		double value;
		enum unit unit;
		const char *text;
	} cases[] = {
		{ 14880952.38, UNIT_FPS, "14.88M" },	{ 999960, UNIT_FPS, "1M" },
		{ 12345, UNIT_NS, "12.3 us" },		{ -999.7, UNIT_NS, "-1 us" },
		{ 3600, UNIT_SECONDS, "3600 s" },	{ 2.5e9, UNIT_BPS, "2.5 Gbit/s" },
		{ 99.99993, UNIT_PERCENT, "99.9999%" }, { 0.0001, UNIT_PERCENT, "0.0001%" },
		{ 1000001, UNIT_COUNT, "1000001" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct quantity_text text = human(cases[i].value, cases[i].unit);

		EXPECT_STREQ(cases[i].text, text.text);
	}
}

TEST(plain_numbers_have_no_noise)
{
	EXPECT_EQ(0, strcmp("0.3", plain_number(0.1 + 0.2).text));
	EXPECT_EQ(0, strcmp("0", plain_number(-0.0).text));
	EXPECT_EQ(0, strcmp("9007199254740991", plain_number(9007199254740991.0).text));
}

TEST(printable_text_has_no_controls_and_is_valid)
{
	for (int round = 0; round < ROUNDS; round++) {
		char raw[12], *printable, *valid;

		random_text(raw, sizeof(raw),
			    "a\n\033\x7f\x80\x9b\xa0\xc0\xc2\xe2\xed\xf0\xf4\xff");
		printable = text_printable("%s", raw);
		valid = text_valid_utf8(printable);
		ASSERT_STREQ(printable, valid);
		ASSERT_EQ(NULL, strpbrk(printable, "\n\033\x7f\xc0\xff"));
		ASSERT_EQ(NULL, strstr(printable, "\xc2\x9b"));
		ASSERT_EQ(NULL, strstr(printable, "\xed\xa0"));
		free(printable);
		free(valid);
	}
}

TEST_HARNESS_MAIN

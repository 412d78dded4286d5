// SPDX-License-Identifier: GPL-2.0
/* Hosts and words stay text on their way to another machine. */
#include <errno.h>

#include "agent/rsh.h"
#include "kselftest_harness.h"
#include "util/error.h"
#include "util/text.h"

/* The words joined by '|', or "refused". */
static char *line_for(const char *rsh, const char *host, const char *word)
{
	char **argv, *line = NULL;

	failure_clear();
	if (rsh_argv(rsh, host, STRINGS("echo", word), &argv))
		return failure_status() == EXIT_USAGE ? "refused" : "failed";
	for (char **next = argv; *next; next++)
		text_append(&line, "|", "%s", *next);
	rsh_free(argv);
	return line;
}

TEST(puts_the_host_in_its_place)
{
	EXPECT_STREQ("ssh|-T|root@node1|echo|x", line_for(NULL, "root@node1", "x"));
	EXPECT_STREQ("ssh|-T|me@fe80::1%eth0|echo|x", line_for(NULL, "me@[fe80::1%eth0]", "x"));
	EXPECT_STREQ("ssh|-i|my key|::1|echo|x", line_for("ssh -i 'my key'", "::1", "x"));
	EXPECT_STREQ("srun|--nodelist=n1|echo|x", line_for("srun --nodelist=%h", "n1", "x"));
}

TEST(quotes_only_for_a_shell)
{
	EXPECT_STREQ("ssh|-T|h|echo|'it'\\''s $HOME'", line_for(NULL, "h", "it's $HOME"));
	EXPECT_STREQ("wrapper|h|echo|''", line_for("wrapper", "h", ""));
	EXPECT_STREQ("/bin/ssh|h.lab|echo|'a b'", line_for("/bin/ssh %h.lab", "h", "a b"));
	EXPECT_STREQ("kubectl|exec|h|--|echo|a b", line_for("kubectl exec %h --", "h", "a b"));
}

TEST(refuses_what_is_no_host_or_no_command)
{
	for (const char *const *host = STRINGS("", "-v", "[-v]", "me@-v", "-l@h", "@h", "me@",
					       "a b", "a;b", "$x", "a/b", "[::1", "a\nb");
	     *host; host++)
		EXPECT_STREQ("refused", line_for(NULL, *host, "x"));
	for (const char *const *rsh = STRINGS("", " ", "ssh 'x", "ssh; true", "ssh $(true)"); *rsh;
	     rsh++)
		EXPECT_STREQ("refused", line_for(*rsh, "h", "x"));
}

TEST_HARNESS_MAIN

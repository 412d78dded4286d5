# SPDX-License-Identifier: GPL-2.0
#
# Turns the output of one place into a line for each case: passed, failed or skipped, and its name.
# Takes the variables place, suites (how many were to run) and status (how the place exited).

function result(verdict, name)
{
	print verdict, suite, name
}

# Kselftest's runner puts "# " before each line of a suite.
/^# selftests: / && !running {
	suite = $3 " " $4 ":"
	running = 1
	plan = -1
	cases = failures = 0
}

running && /^# 1\.\.[0-9]+/ {
	plan = substr($2, 4) + 0
	if (plan == 0 && / # SKIP/)
		result("skipped", "(whole suite)")
	else if (plan == 0)
		plan = -1
}

running && /^# (not )?ok [0-9]+/ {
	name = $0
	sub(/^# (not )?ok [0-9]+ */, "", name)
	cases++
	failures += $2 == "not"
	result($2 == "not" ? "failed" : name ~ /# SKIP/ ? "skipped" : "passed", name)
}

running && /^(not )?ok [0-9]+ selftests: / {
	running = 0
	finished++
	if (/# TIMEOUT/)
		result("failed", "timed out")
	else if (plan < 0)
		result("failed", "planned no cases")
	else if (cases != plan)
		result("failed", "reported " cases " of " plan " cases")
	else if (!failures && ($1 == "not" || (/# SKIP/ && cases)))
		result("failed", "exited with an error")
}

END {
	for (i = finished; i < suites; i++) {
		if (running && i == finished)
			result("failed", "did not finish")
		else
			print "failed", place ": a suite did not start"
	}
	if (status && finished == suites)
		print "failed", place ": ended with status " status
}

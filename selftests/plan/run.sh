#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Plans whose probes are shell commands: order, analysis, failures and resuming.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/plan/common.bash
source "$DCTEST_SOURCE/selftests/plan/common.bash"

test_runs_every_combination_with_its_hooks()
{
	run_plan 0 -o result.csv <<-'END'
		vary: {a: [1, 2], b: [x, y]}
		deployments: 2
		trials: 2
		hooks:
		  deploy: echo deploy $b $deployment >>log
		  before: [echo before $trial >>log]
		  after: {command: [sh, -c, echo after >>log]}
		  teardown: echo teardown >>log
		probes:
		  p: {command: 'echo probe $a >>log; echo "{\"v\": $((10 * a + trial)), \"zero\": 0}"'}
	END
	assert_eq "$(head -n 9 log | xargs)" \
		'deploy x 1 before 1 probe 1 after before 2 probe 1 after teardown deploy y 1'
	assert_eq "$(grep -c probe log) $(grep -c deploy log)" '16 8'
	assert_json stdout '[.results[] | select(.metric == "v") | [.a, .b, .n, .mean]] ==
		[[1, "x", 4, 11.5], [1, "y", 4, 11.5], [2, "x", 4, 21.5], [2, "y", 4, 21.5]]'
	assert_json stdout '[.summary.variables[].class] == ["stimulus", "configuration"]'
	assert_match "$(<result.csv)" $'^a,b,probe,case,metric,n,mean,stddev,ci95_low,ci95_high,.*\n1,x,p,,zero,4,0,0,0,0,'
	[[ ! -e result.csv.journal ]]
}

# R's PlantGrowth, whose analysis of variance has F = 4.846 and p = 0.01591.
test_agrees_with_a_published_analysis()
{
	printf '%s\n' 4.17 5.58 5.18 6.11 4.50 4.61 5.17 4.53 5.33 5.14 >ctrl
	printf '%s\n' 4.81 4.17 4.41 3.59 5.87 3.83 6.03 4.89 4.32 4.69 >trt1
	printf '%s\n' 6.31 5.12 5.54 5.50 5.37 5.29 4.92 6.15 5.80 5.26 >trt2
	run_plan 0 <<-'END'
		vary: {group: [ctrl, trt1, trt2]}
		trials: 10
		probes: {weight: {command: [sed, -n, '${trial}p', $group]}}
	END
	assert_json stdout '.results[0] | .mean == 5.032 and (.ci95_low - 4.614882 | fabs) < 1e-6'
	assert_json stdout '.summary.effects[] | (.p_value - 0.01591 | fabs) < 1e-5 and .moves == false
		and .low_value == "trt1" and .high_value == "trt2" and (.share_percent | round) == 26'
}

test_finds_what_moves_a_metric()
{
	run_plan 0 <<-'END'
		vary: {a: [0, 1], b: [0, 1]}
		deployments: 2
		trials: 4
		probes:
		  p:
		    command: |
		      printf '{"by_a": %d, "crossed": %d, "by_deployment": %d, "stray": %d}' \
		        $((100 * a + trial)) $((100 * (a ^ b) + trial)) $((100 * deployment + trial + 9 * a)) \
		        $((trial + (a + b + deployment + trial == 8) * 500))
	END
	assert_json stdout '[.summary.effects[] | select(.moves) | [.variable, .metric]] == [["a", "by_a"],
		["a", "crossed"], ["b", "crossed"], ["deployment", "by_deployment"]]'
	assert_json stdout '[.results[] | select(.outliers > 0) | [.a, .b, .metric,
		(.samples[] | select(.outlier) | .value)]] == [[1, 1, "stray", 504]]'
	cp stdout result.json
	expect_exit 0 "$DCTEST" report result.json
	assert_match "$(<stdout)" 'a +p +by_a +yes [^%]*% +0 +2.5 +1 +102.5'
	assert_match "$(<stdout)" 'p.by_deployment differs between deployments'
}

test_expectations_judge_means()
{
	local plan='{trials: 3, probes: {p: {command: "echo \"{\\\"delay_ns\\\": ${trial}000}\""}}}'

	run_plan 0 --expect 'p.delay_ns < 2.5us' --expect 'n == 3' -o result.json <<<"$plan"
	run_plan 1 --expect 'p.delay_ns < 1.5us' <<<"$plan"
	run_plan 1 <<<"${plan/trials/expect: [p.delay_ns > 2us], trials}"
	run_plan 3 --expect 'p.absent < 1' <<<"$plan"
	expect_exit 0 "$DCTEST" report result.json --expect 'delay_ns == 2us'
	expect_exit 1 "$DCTEST" report result.json --expect 'p.delay_ns > 2us'
	expect_exit 2 "$DCTEST" report result.json --expect 'p.typo > 1'

	# The trial that gave nothing may have been the bad one.
	run_plan 3 --expect 'p.v < 5' <<-'END'
		trials: 2
		probes: {p: {command: 'test $trial = 1 && echo {\"v\":1} || echo {\"w\":1,\"v\":null}'}}
	END
	assert_json stdout '.checks[0].reason == "some trials gave no value"'
}

test_a_bound_never_passes_as_a_measurement()
{
	make_cable a b
	run_plan 3 --expect 'f.lost == 0' --expect 'f.forwarding_fps < 1Gpps' \
		--expect 'f.forwarding_fps > 10' --expect 'f.limited_by == tester' \
		-o result.json -o result.vnfbr.json <<-'END'
			vary: {size: [64, 128]}
			trials: 2
			probes:
			  f: {run: send, ports: [a, b], size: $size, speed: 400G, rate: 100%, duration: 30ms,
			      engine: packet, metrics: forwarding_fps}
		END
	assert_json stdout '.results[] | .bound == "lower" and .limited_by == "tester"'
	assert_json stdout '[.checks[].verdict] == ["inconclusive", "inconclusive", "passed", "passed"]'
	assert_json stdout '.summary.effects[].moves == null'
	expect_exit 3 "$DCTEST" report result.vnfbr.json --expect 'f.forwarding_fps < 1Gpps'
	expect_exit 3 "$DCTEST" compare result.json result.json
}

test_rows_of_a_probe_keep_their_names()
{
	make_cable a b
	run_plan 0 <<-'END'
		trials: 2
		probes:
		  f: {run: send, ports: [a, b], size: [64, 128], count: 20, rate: 10kpps, metrics: [rx_frames]}
		  c: {command: 'echo "[{\"q\": 1, \"in\": {\"x\": 5}}, {\"q\": 2, \"in\": {\"x\": true}}]"', by: q}
	END
	assert_json stdout '[.results[] | [.case, .metric, .mean, .n]] == [["frame_size=64", "rx_frames", 20, 2],
		["frame_size=128", "rx_frames", 20, 2], ["q=1", "in.x", 5, 2], ["q=2", "in.x", 1, 2]]'
	assert_json stdout '[.ports[].name] == ["a", "b"]'
}

test_values_stay_text()
{
	local value values=('a; touch hacked' '$(touch hacked)' '`touch hacked`' "it's \"*\"" '*' '-n'
		'=1+1' '<b>' '$v' "a  b\\")

	printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >rsh
	chmod +x rsh
	jq -n '{vary: {v: $ARGS.positional},
		hooks: {before: ["printf \"%s\\n\" $v \"$v\" \"$(printf %s $v)\" >>log # don'"'"'t $v",
			{host: "far", command: "printf \"%s\\n\" ${v} >>log"},
			{command: ["sh", "-c", "printf \"%s\\n\" \"$$1\" >>log", "sh", "$v"]}]},
		probes: {p: {command: "echo 1"}}}' --args -- "${values[@]}" |
		run_plan 0 --rsh ./rsh -o result.csv -o result.html
	for value in "${values[@]}"; do
		printf '%s\n' "$value" "$value" "$value" "$value" "$value"
	done | diff - log
	[[ ! -e hacked ]]
	assert_match "$(<result.csv)" $'\n\'=1\\+1,'
	expect_exit 1 grep '<b>' result.html
}

test_http_secrets_stay_out_of_results()
{
	run_plan 3 -o result.json -o result.html -o result.vnfbr.json <<-'END'
		probes:
		  h: {run: http, arguments: 'http://me:s3cret@127.0.0.1:9/?key=s3cret', body: s3cret,
		      header: ['A: s3cret', 'B: s3cret'], duration: 10ms}
		  c: {command: [sh, -c, echo 1, -H, 'C: s3cret']}
	END
	assert_json result.json '.summary.trials[0].runs[0].command | test("dctest http .*127.0.0.1:9/")'
	"$DCTEST" run plan.yaml --dry-run >listing
	cat stdout stderr result.* listing >all
	expect_exit 1 grep s3cret all
}

test_a_failure_costs_only_its_trial()
{
	run_plan 3 -o result.json <<-'END'
		vary: {a: [1, 2]}
		trials: 4
		hooks:
		  deploy: test $a = 1
		  before: test $trial != 4
		  after: echo >>afters
		probes:
		  bad: {command: 'case $trial in 2) echo oops >&2; exit 7;; 3) echo text;; *) echo 5;; esac'}
		  good: {command: echo 1}
		expect: good.value == 1
	END
	assert_json result.json '[.results[] | [.probe, .n, .missing, .bound]] ==
		[["bad", 1, 3, null], ["good", 3, 1, null]]'
	assert_json result.json '[.summary.trials[].error][0:5] == [null, "bad: exit status 7: oops",
		"bad: its output is not one JSON value: '"'text'"'",
		"the before hook on line 5: exit status 1", "the deploy hook on line 4: exit status 1"]'
	assert_json result.json '.summary.trials_failed == 7 and .checks[-1].verdict == "inconclusive"'
	assert_eq "$(wc -l <afters)" 4

	cp result.json before.json
	run_plan 3 -o result.json <<<'probes: {p: {command: [no-such-program]}}'
	assert_match "$(<stderr)" "nothing was measured: .*cannot run 'no-such-program'"
	cmp result.json before.json
	[[ ! -e result.json.journal ]]
}

test_probes_keep_to_their_schedule()
{
	mkfifo meeting
	run_plan 0 <<-'END'
		probes:
		  load: {command: 'echo $$ >load; exec sleep 300', schedule: {background: true}}
		  first: {command: 'until test -s load; do sleep 0.01; done; cat meeting'}
		  beside: {command: 'echo 1 >meeting; echo 2', schedule: {with: first, at: 100ms}}
		  again: {command: 'echo >>count; wc -l <count', schedule: {repeat: 3, every: 100ms}}
		  bounded: {command: echo 1, schedule: {every: 1s, until: 500ms}}
	END
	assert_json stdout '[.results[].mean] | sort == [1, 1, 2, 2]'
	assert_json stdout '.results[] | select(.probe == "again").samples[0] |
		.values == [1, 2, 3] and .times_s[0] >= 0.1 and .times_s[2] - .times_s[0] >= 0.199'
	assert_json stdout '[.summary.trials[0].runs[] | select(.probe == "bounded")] | length == 1'
	is_gone "$(<load)"
}

test_what_ran_beside_a_failure_is_doubted()
{
	run_plan 3 <<-'END'
		probes:
		  hangs: {command: sleep 300, schedule: {timeout: 200ms}}
		  beside: {command: echo 1, schedule: {with: hangs}}
		  later: {command: echo 1}
		monitors: {m: {run: host, metrics: memory_bytes}}
	END
	assert_json stdout '[.results[] | [.probe, .bound]] | sort ==
		[["beside", "unknown"], ["later", null], ["m", "unknown"]]'
	assert_json stdout '.summary.trials[0].error | test("hangs: stopped after 200 ms")'
}

# The trial that "block" names hangs, and leaves a process of its own behind.
write_blocking_plan()
{
	cat >plan.yaml <<-'END'
		vary: {a: [1, 2]}
		deployments: 2
		trials: 3
		hooks: {teardown: echo >>teardowns}
		probes:
		  p:
		    command: |
		      if test -e block.$a$deployment$trial; then sleep 300 & echo $! >pid; wait; exit 1; fi
		      echo $a$deployment$trial | tee -a log
	END
}

# stop_at TRIAL SIGNAL STATUS
stop_at()
{
	local status=0

	rm -f pid block.*
	touch "block.$1"
	"$DCTEST" run plan.yaml -o result.json >stdout 2>stderr &
	wait_for test -s pid
	expect_exit 2 "$DCTEST" run plan.yaml -o result.json
	assert_match "$(<stderr)" 'another run is using'
	kill "-$2" $!
	wait $! || status=$?
	assert_eq $status "$3" 'the exit status'
	wait_for is_gone "$(<pid)"
	rm block.*
}

test_resumes_with_no_trial_lost_or_repeated()
{
	write_blocking_plan
	stop_at 212 KILL 137
	# As if the power had failed in the middle of a write.
	printf '{"combination":2,"deployment":1,"tri' >>result.json.journal
	stop_at 121 KILL 137
	stop_at 223 TERM 130
	assert_json result.json '.incomplete == "interrupted" and .summary.trials_finished == 11'
	assert_eq "$(wc -l <teardowns)" 4

	expect_exit 0 "$DCTEST" run plan.yaml -o result.json
	assert_eq "$(xargs <log)" '111 112 113 211 212 213 121 122 123 221 222 223'
	assert_json result.json '[.results[].samples[].value] ==
		[111, 112, 113, 121, 122, 123, 211, 212, 213, 221, 222, 223]'
	assert_json result.json '.summary.trials_resumed == 11 and .incomplete == null'
	[[ ! -e result.json.journal ]]
}

test_resumes_only_the_same_plan()
{
	write_blocking_plan
	stop_at 113 KILL 137
	cp result.json.journal kept
	expect_exit 2 "$DCTEST" run plan.yaml -o result.json --label firmware=2
	sed -i 's/tee -a/tee  -a/' plan.yaml
	expect_exit 2 "$DCTEST" run plan.yaml -o result.json
	assert_match "$(<stderr)" 'holds trials of another plan'
	cmp kept result.json.journal
	expect_exit 2 "$DCTEST" run plan.yaml --journal log --restart
	assert_eq "$(xargs <log)" '111 112'
	expect_exit 0 "$DCTEST" run plan.yaml -o result.json --restart
	assert_json result.json '.summary | .trials_resumed == 0 and .trials_finished == 12'
}

test_trials_outlive_a_result_that_cannot_be_written()
{
	echo '{trials: 2, probes: {p: {command: "echo 1 | tee -a log"}}}' >plan.yaml
	expect_exit 3 bash -c '"$DCTEST" run plan.yaml >/dev/full'
	expect_exit 0 "$DCTEST" run plan.yaml
	assert_eq "$(wc -l <log)" 2
}

test_a_dry_run_lists_and_runs_nothing()
{
	echo old >result.json
	run_plan 0 --dry-run -o result.json <<-'END'
		vary: {size: [64, 1518]}
		trials: 5
		hooks: {deploy: touch ran}
		probes:
		  fwd: {run: throughput, ports: [a, b], size: $size, duration: 2s, verify: true, ipv6: false}
		  rtt: {run: ping, target: 127.0.0.1, count: 11, interval: 100ms, schedule: {repeat: 3}}
	END
	assert_json stdout '.summary | .combinations == 2 and .trials_planned == 10 and .duration_s == 50'
	assert_json stdout '.results[4] | .size == 1518 and .command ==
		"dctest throughput --json --ports=a,b --size=1518 --duration=2s --verify"'
	[[ ! -e ran && $(<result.json) == old ]]
}

test_a_plan_is_checked_whole_first()
{
	local top='hooks: {deploy: touch ran}\n' probe='probes: {p: {command: touch ran}}'

	refused '' 'plan is empty'
	refused "${top}trails: 2" "plan.yaml:2: trails: .*did you mean 'trials'"
	refused "${top}probes:\n  p:\n    run: througput" "plan.yaml:4: .*did you mean 'throughput'"
	refused "${top}probes:\n  p:\n    run: send\n    sise: 64" "plan.yaml:5: probes.p.sise: .*--size"
	refused "${top}vary: {r: [1%, 200%]}\nprobes: {p: {run: send, rate: \$r}}" 'plan.yaml:3: .*200%'
	refused "${top}vary: {size: 1}\nprobes: {p: {run: send, size: \$sise}}" 'did you mean \$size'
	refused "vary: {cpus: [1, 2]}\n$probe" 'plan.yaml:1: vary.cpus: nothing uses it'
	refused "vary: {mean: [1]}\n$probe" reserved
	refused "vary: {PATH: [1]}\n$probe" 'small letter'
	refused "vary: {a: [1, 1]}\n$probe" 'listed twice'
	refused "vary: {c: [1, 0]}\nlab:\n  hosts: {a: {cpus: \$c}}\n$probe" 'plan.yaml:3: .*out of range'
	refused "lab: {hosts: dut}\nprobes: {p: {command: x, node: dot}}" "did you mean 'dut'"
	refused "lab: {hosts: dut}\nprobes: {p: {run: send, ports: [dot/a, dut/b]}}" "did you mean 'dut'"
	refused "lab: absent.yaml\n$probe" 'plan.yaml:1: lab: .*absent.yaml'
	refused "${top}probes: {p: {command: x, host: -oProxyCommand=touch ran}}" 'is not a host'
	refused "${top}probes: {p: {command: x, schedule: {with: p}}}" 'no probe above'
	refused "${top}probes: {p: {command: x, schedule: {at: 5}}}" 'is not a time'
	refused "${top}probes: {p: {run: lab up, arguments: x}}" 'measures nothing'
	refused "$probe\nmonitors: {m: {run: process}}" 'plan.yaml:2: .*--name or --pid'
	refused "${top}probes: {p: {run: ping, target: x}}\nexpect: p.rtt_mean < 1" \
		"plan.yaml:3: .*did you mean 'rtt_m"
	refused "${top}probes: {p: {run: ping, target: x}}" 'is not a time' --expect 'rtt_max_ns < 1Gbps'
	refused "${top}probes: {p: {run: send}}\nexpect: p.lost == 0" 'needs named ports'
	refused "${top}probes: {p: {run: send}}" 'needs named ports' -o junit.xml
	refused "$probe" 'cannot' -o absent/result.json
	refused "$probe" 'cannot open the journal' --journal absent/journal
	refused "$probe" 'two outputs' --journal both.json -o ./both.json
	refused "deployments: 101\ntrials: 100\n$probe" 'more than 10000 trials'
	refused "vary: {$(printf 'v%d: [1, 2, 3, 4], ' {1..32})}\n$probe" 'more than 10000 trials'
}

test_a_combination_without_the_metric_passes_nothing()
{
	run_plan 0 -o result.json -o result.vnfbr.json <<-'END'
		vary: {key: [v, w]}
		probes: {p: {command: [echo, '{"$key": 1, "both": 1}']}}
	END
	for file in result.json result.vnfbr.json; do
		expect_exit 0 "$DCTEST" report "$file" --expect 'p.both < 5'
		expect_exit 3 "$DCTEST" report "$file" --expect 'p.v < 5'
		assert_match "$(<stdout)" 'some combinations gave no value'
	done
}

test_a_load_lasts_through_the_trial()
{
	local late='{command: sleep 300, schedule: {background: true, at: 1h}}'

	refused 'probes:\n  p: {command: touch ran}\n  load: {command: x, schedule: {background: true}}' \
		':3: .*would start after the last probe'
	run_plan 3 <<<"probes: {load: $late, p: {command: echo 1}}"
	assert_json stdout '.results[0].bound == "unknown" and
		(.summary.trials[0].error | test("before this load was due"))'

	# The load's process is reaped only once its end has been dealt with.
	run_plan 3 <<-'END'
		probes:
		  load: {command: 'echo $$ >load', schedule: {background: true}}
		  p: {command: 'until test -s load && ! test -e /proc/$(cat load); do sleep 0.01; done; echo 1'}
	END
	assert_json stdout '.results[0].bound == "unknown" and
		(.summary.trials[0].error | test("ended before the trial did"))'
}

test_until_alone_repeats()
{
	run_plan 3 <<-'END'
		probes:
		  p: {command: 'echo >>count; test $(wc -l <count) -lt 3 && echo 1', schedule: {until: 1h}}
	END
	assert_eq "$(wc -l <count)" 3
}

test_the_expectations_of_a_probe_are_checked_first()
{
	refused 'probes:\n  p: {run: send, ports: builtin, expect: lots == 0}' ":2: .*did you mean 'lost'"
	refused 'probes:\n  p: {run: send, expect: lost == 0}' ':2: .*needs named ports'
}

test_an_expectation_that_would_never_be_judged_is_refused()
{
	local probe='  p: {command: touch ran}' load='run: send, ports: builtin'

	refused "probes:\n$probe\nmonitors: {m: {run: host, expect: memory_bytes < 1}}" \
		":3: .*the plan's own 'expect'"
	refused "probes:\n  l: {$load, expect: lost == 0, schedule: {background: true}}\n$probe" \
		':2: .*not judged'
}

test_what_ran_beside_a_load_that_fell_short_is_doubted()
{
	make_cable a b
	run_plan 3 --expect 'beside.value == 1' --expect 'm.memory_bytes > 0' \
		--expect 'later.value == 1' <<-'END'
			probes:
			  load: {run: send, ports: [a, b], speed: 400G, rate: 100%, duration: 30ms, engine: packet}
			  beside: {command: echo 1, schedule: {with: load}}
			  later: {command: echo 1}
			monitors: {m: {run: host}}
		END
	assert_json stdout '[.checks[].verdict] == ["inconclusive", "inconclusive", "passed"]'

	run_plan 3 --expect 'p.value == 1' <<-'END'
		probes:
		  load: {run: send, ports: [a, b], speed: 400G, rate: 100%, duration: 100s, engine: packet,
		         schedule: {background: true}}
		  p:
		    command: |
		      sent() { cat /sys/class/net/a/statistics/tx_packets; }
		      enough=$(($(sent) + 20000))
		      until test $(sent) -gt $enough; do sleep 0.01; done; echo 1
	END
	assert_json stdout '.summary.trials_failed == 0 and .results[0].bound == "unknown"'
}

test_a_row_that_a_repeat_left_out_is_doubted()
{
	run_plan 3 --expect 'p.v == 1' <<-'END'
		probes:
		  p:
		    command: echo >>count; jq -n "[{q:range($(wc -l <count)), v:1}]"
		    by: q
		    schedule: {repeat: 2}
	END
	assert_json stdout '[.results[] | [.case, .bound]] == [["q=0", null], ["q=1", "unknown"]]'
}

test_a_dry_run_shows_the_agent()
{
	run_plan 0 --dry-run --agent 'sudo -n /opt/dctest' <<-'END'
		probes: {far: {run: send, host: far, ports: [a, b]}, near: {run: send, ports: [a, b]}}
	END
	assert_json stdout '[.results[].command | split(" send")[0]] == ["sudo -n /opt/dctest", "dctest"]'
}

run_cases

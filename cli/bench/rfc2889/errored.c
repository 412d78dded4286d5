// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 section 5.9. That a frame did not arrive is a pass only if it was sent, and could have. */
#include <errno.h>
#include <inttypes.h>
#include <linux/if_ether.h>
#include <string.h>

#include "bench/rfc2889/rfc2889.h"
#include "util/error.h"

/* Too long even with a tag. */
#define OVERSIZE_BY    5
#define UNDERSIZE      60
#define DAMAGED_FRAMES 100
#define DAMAGED_GAP_NS NSEC_PER_MSEC

struct errored_options {
	unsigned int max_frame;
};

static const struct option_spec specs[] = {
	{ .name = "max-frame",
	  .type = &option_uint,
	  .initial = "1518",
	  .min = FRAME_SIZE_MIN,
	  .max = DCTEST_SIZE_MAX - OVERSIZE_BY,
	  OPTION_FIELD(struct errored_options, max_frame),
	  .help = "The longest untagged frame that the device is set to forward" },
	{}
};

const struct option_group errored_group = OPTION_GROUP("Errored frames", struct errored_options,
						       specs);

static const struct column columns[] = { COLUMN("error", "Error", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("offered_fps", "Offered", UNIT_FPS, 0),
					 COLUMN("tx_frames", "Sent", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN("rx_frames", "Forwarded", UNIT_COUNT,
						COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
					 COLUMN("outcome", "Outcome", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
					 {} };

struct test {
	struct subject *subject;
	struct workload *valid; /* from the first port to the second, and proved */
	unsigned int judged;
};

struct finding {
	const char *error;
	unsigned int size;
	double offered_fps;
	uint64_t sent;
	uint64_t forwarded;
	const char *remedy;	/* optional, for a failure */
	const char *untestable; /* why, or NULL */
};

static void report(struct test *test, const struct finding *found)
{
	struct result *result = test->subject->call->result;
	struct row *row = result_add_row(result);

	row_set_text(row, "error", found->error);
	if (found->untestable) {
		row_set_text(row, "outcome", "not testable");
		row_set_text(row, "remark", found->untestable);
		result_add_departure(result, "Frames with the error '%s' are not testable: %s",
				     found->error, found->untestable);
		return;
	}
	test->judged++;
	row_set_u64(row, "frame_size", found->size);
	row_set_double(row, "offered_fps", found->offered_fps);
	row_set_u64(row, "tx_frames", found->sent);
	row_set_u64(row, "rx_frames", found->forwarded);
	row_set_text(row, "outcome", found->forwarded ? "fail" : "pass");
	result_add_check(result, found->forwarded ? VERDICT_FAILED : VERDICT_PASSED,
			 "%s: the device forwarded %" PRIu64 " of %" PRIu64 " frames%s",
			 found->error, found->forwarded, found->sent,
			 found->forwarded && found->remedy ? found->remedy : "");
}

/* A frame of 60 bytes has room for the signature only without IP. */
static void strip_to_ethernet(struct workload *workload)
{
	const struct traffic_options *options = workload->bench->traffic;
	struct header_config config = {
		.stack = &options->stack,
		.seed = options->seed,
		.rx_port = 1,
		.flows = 1,
		.macs = 1,
	};
	const struct layer *layers[STACK_LAYERS_MAX];
	struct traffic *traffic = &workload->traffic;
	size_t count = 1;

	stack_list_layers(&options->stack, 0, layers);
	while (layers[count] == &layer_outer_vlan || layers[count] == &layer_vlan)
		count++;
	layers[count] = NULL;
	for (size_t i = 0; i < traffic->count; i++) {
		header_release(&traffic->headers[i]);
		header_build(&traffic->headers[i], layers, &config);
		header_attach(&traffic->headers[i], &traffic->streams[i]);
	}
}

static int offer_size(const struct test *test, struct finding *found)
{
	struct bench *bench = test->subject->bench;
	struct frame_size size = { .sizes = &(uint16_t){ found->size }, .count = 1 };
	struct load load = {
		.rate = scene_full_rate(bench),
		.duration_ns = bench->duration_ns,
		.software_clock = true,
	};
	struct workload workload;
	struct stats stats;
	int err;

	workload_create(&workload, bench, &size);
	workload.learning = true;
	workload.delay_ns = test->valid->delay_ns;
	if (found->size < FRAME_SIZE_MIN)
		strip_to_ethernet(&workload);
	err = workload_run(&workload, &load, &stats);
	workload_destroy(&workload);
	if (err)
		return err;

	found->offered_fps = stats.offered_fps;
	found->sent = stats.tx_frames;
	found->forwarded = stats.total.counters.received + stats.misdelivered;
	/* Padding or cutting a frame moves its signature. */
	if (found->forwarded)
		found->untestable = NULL;
	else if (stats.raw->ports[1].other_frames > found->sent / 2)
		found->untestable = "the frames arrive padded or cut, as a NIC may have made them";
	else if (!found->sent || stats.total.tester_dropped)
		found->untestable = "the tester's own ports dropped frames";
	stats_release(&stats);
	return 0;
}

static int try_oversize(const struct test *test, struct finding *found)
{
	const struct errored_options *options = options_get(test->subject->call->options,
							    &errored_group);
	const struct rig_port *ports = test->subject->bench->rig.ports;
	unsigned int mtu;

	found->size = options->max_frame + OVERSIZE_BY;
	found->remedy = "; --max-frame allows for jumbo frames";
	mtu = found->size - ETH_HLEN - DCTEST_FCS_SIZE;
	if (ports[0].info.mtu >= mtu && ports[1].info.mtu >= mtu)
		return offer_size(test, found);
	found->untestable = "raise the MTU of both tester ports 5 above the device's";
	return 0;
}

static int try_undersize(const struct test *test, struct finding *found)
{
	const struct rig_port *ports = test->subject->bench->rig.ports;

	found->size = UNDERSIZE;
	if (strcmp(ports[0].info.driver, "veth") != 0 || strcmp(ports[1].info.driver, "veth") != 0)
		found->untestable = "none arrived, but NICs discard short frames themselves";
	return offer_size(test, found);
}

struct damage {
	struct bench *bench;
	uint8_t frame[FRAME_SIZE_MIN - DCTEST_FCS_SIZE];
	uint64_t sent;
	bool unsupported;
};

/* A tick for struct load. */
static int send_damaged(void *context, uint64_t *next_ns)
{
	struct damage *damage = context;
	struct rig *rig = &damage->bench->rig;
	int err;

	if (damage->unsupported || damage->sent == DAMAGED_FRAMES)
		return 0;
	err = dctest_port_send_damaged(rig->tester, 0, damage->frame, sizeof(damage->frame));
	damage->unsupported = err == -EOPNOTSUPP;
	damage->sent += !err;
	*next_ns = rig_now(rig) + DAMAGED_GAP_NS;
	return damage->unsupported ? 0 : library_failure(rig->tester, err);
}

/*
 * They go between valid frames. The receiving NIC discards any that the device passes on, and
 * counts them as FCS errors.
 */
static int try_crc(const struct test *test, struct finding *found)
{
	const struct header *header = &test->valid->traffic.headers[0];
	struct damage damage = { .bench = test->subject->bench };
	struct load load = {
		.rate = { RATE_FPS, 1e9 / DAMAGED_GAP_NS / 10 },
		.duration_ns = 2 * DAMAGED_FRAMES * DAMAGED_GAP_NS,
		.software_clock = true,
		.tick = send_damaged,
		.context = &damage,
	};
	struct stats stats;
	int err;

	memcpy(damage.frame, header->bytes, header->network_offset);
	err = workload_run(test->valid, &load, &stats);
	if (err)
		return err;

	found->size = FRAME_SIZE_MIN;
	found->offered_fps = 1e9 / DAMAGED_GAP_NS;
	found->sent = damage.sent;
	found->forwarded = stats.raw->ports[1].link.fcs_errors;
	if (!damage.sent)
		found->untestable = "the driver cannot send a bad FCS";
	else if (!found->forwarded && stats.raw->ports[1].other_frames > damage.sent / 2)
		found->untestable =
			"the frames arrive with a good FCS, as a NIC may have made them";
	stats_release(&stats);
	return 0;
}

static int try_all(struct test *test)
{
	static const struct {
		const char *error;
		int (*try)(const struct test *test, struct finding *found);
	} kinds[] = {
		{ "oversize", try_oversize }, { "undersize", try_undersize }, { "crc", try_crc },
		{ "dribble", NULL },	      { "alignment", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct finding found = { .error = kinds[i].error };
		int err = kinds[i].try ? kinds[i].try(test, &found) : 0;

		if (err)
			return err;
		if (!kinds[i].try)
			found.untestable = "a NIC sends only whole bytes";
		report(test, &found);
	}
	if (!test->judged)
		result_add_check(test->subject->call->result, VERDICT_INCONCLUSIVE,
				 "errored: these ports can test none of the errors");
	return 0;
}

static int measure(struct subject *subject)
{
	struct mesh mesh = { .port_count = subject->bench->rig.port_count };
	struct scene scene;
	struct test test = { .subject = subject, .valid = &scene.workload };
	int err;

	mesh_add_path(&mesh, 0, 1);
	err = scene_open(&scene, subject->bench, &mesh, subject->workload.size) ?: try_all(&test);
	/* A device that the errors brought down would seem to have filtered them. */
	if (!err)
		err = workload_prove(&scene.workload);
	scene_close(&scene);
	return err;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return subject_trials_ns(subject, 2, subject->bench->duration_ns);
}

const struct layout errored_layout = {
	.title = "Errored frames",
	.test = "errored",
	.rows = columns,
	.summary = bench_summary_columns,
	.identity = STRINGS("error", "frame_size"),
};

const struct procedure errored_procedure = {
	.layout = &errored_layout,
	.once = true,
	.own_paths = true,
	.prepare = scene_check_speeds,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_errored(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = 2,
		.roles = "one that sends errored frames and one that watches for them",
		.spare_mtu = RFC2889_SPARE_MTU,
		.bridged = true,
		.prepare = rfc2889_list_departures,
	};

	return cast_run(call, &cast, PROCEDURES(&errored_procedure));
}

static const struct command errored_command = {
	.name = "errored",
	.group = GROUP_RFC2889,
	.summary = "Check that a switch filters errored frames",
	.description =
		"Sends oversize frames, undersize frames and frames with a bad FCS from the first port to the second. Forwarding any fails. What the ports cannot send or could not receive is reported as not testable. Oversize needs an MTU on both ports that is 5 above the device's.",
	.examples = STRINGS("dctest errored --ports eth1,eth2",
			    "dctest errored --ports eth1,eth2 --max-frame 9018 --rate 10%"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &errored_group),
	.defaults = STRINGS("size=64"),
	.layout = &errored_layout,
	.run = run_errored,
};
COMMAND_REGISTER(errored_command);

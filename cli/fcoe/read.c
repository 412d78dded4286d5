// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/if_ether.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/recording.h"
#include "fcoe/fip.h"
#include "fcoe/read.h"
#include "util/alloc.h"
#include "util/error.h"

#define SET COLUMN_SHOW_IF_SET

static const struct column columns[] = { COLUMN("frame", "Frame", UNIT_NONE, COLUMN_SHOW),
					 COLUMN("time_ns", "Time", UNIT_NS, 0),
					 COLUMN("protocol", "Protocol", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("message", "Message", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("source_mac", "Source", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("destination_mac", "Destination", UNIT_TEXT, 0),
					 COLUMN("vlan", "VLAN", UNIT_NONE, SET),

					 COLUMN("fip_flags", "Flags", UNIT_NONE, 0),
					 COLUMN("fip_priority", "Priority", UNIT_NONE, 0),
					 COLUMN("fip_mac", "MAC", UNIT_TEXT, SET),
					 COLUMN("fip_name", "Name", UNIT_TEXT, 0),
					 COLUMN("fc_map", "FC-MAP", UNIT_TEXT, 0),
					 COLUMN("fabric_name", "Fabric", UNIT_TEXT, 0),
					 COLUMN("max_size_bytes", "Largest PDU", UNIT_BYTES, 0),
					 COLUMN("period_ns", "Period", UNIT_NS, 0),
					 COLUMN("fip_vlans", "VLANs", UNIT_NONE, SET | COLUMN_LIST),

					 COLUMN("s_id", "S_ID", UNIT_TEXT, SET),
					 COLUMN("d_id", "D_ID", UNIT_TEXT, SET),
					 COLUMN("r_ctl", "R_CTL", UNIT_NONE, 0),
					 COLUMN("fc_type", "Type", UNIT_NONE, 0),
					 COLUMN("f_ctl", "F_CTL", UNIT_NONE, 0),
					 COLUMN("seq_id", "SEQ_ID", UNIT_NONE, 0),
					 COLUMN("seq_cnt", "SEQ_CNT", UNIT_NONE, 0),
					 COLUMN("ox_id", "OX_ID", UNIT_NONE, 0),
					 COLUMN("rx_id", "RX_ID", UNIT_NONE, 0),
					 COLUMN("fcid", "FCID", UNIT_TEXT, 0),
					 COLUMN("wwpn", "WWPN", UNIT_TEXT, 0),
					 COLUMN("wwnn", "WWNN", UNIT_TEXT, 0),
					 COLUMN("reject", "Reject", UNIT_TEXT, SET),

					 COLUMN("sof", "SOF", UNIT_NONE, 0),
					 COLUMN("eof", "EOF", UNIT_NONE, 0),
					 COLUMN("crc", "CRC", UNIT_NONE, 0),
					 COLUMN("crc_good", "CRC good", UNIT_BOOL, SET),
					 COLUMN("cut_short", "Cut short", UNIT_BOOL,
						COLUMN_SHOW_IF_NONZERO),
					 COLUMN("problem", "Problem", UNIT_TEXT, SET),
					 {} };

static const struct column summary_columns[] = {
	COLUMN("fip_frames", "FIP frames", UNIT_COUNT, SET),
	COLUMN("fcoe_frames", "FCoE frames", UNIT_COUNT, SET),
	COLUMN("good_crcs", "Good CRCs", UNIT_COUNT, SET),
	COLUMN("bad_crcs", "Bad CRCs", UNIT_COUNT, SET),
	COLUMN("cut_frames", "Cut by the snapshot length", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("malformed_frames", "Malformed frames", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	{}
};

const struct layout read_layout = { .test = "frames", .rows = columns, .summary = summary_columns };

struct reading {
	struct result *result;
	unsigned int rows_max;
	uint64_t start_ns;
	uint64_t fip_frames, fcoe_frames, good_crcs, bad_crcs, cut_frames;
	struct complaints malformed;
};

static void report_fc(struct row *row, const struct fc_frame *fc)
{
	const struct fc_header *header = &fc->header;
	uint8_t command = els_command(fc);
	bool login = command == ELS_FLOGI || command == ELS_FDISC || command == ELS_PLOGI;
	struct els_login names;
	uint32_t fcid;

	row_set_text(row, "s_id", fc_id_text(header->source).text);
	row_set_text(row, "d_id", fc_id_text(header->destination).text);
	row_set_u64(row, "r_ctl", header->route);
	row_set_u64(row, "fc_type", header->type);
	row_set_u64(row, "f_ctl", header->control);
	row_set_u64(row, "seq_id", header->sequence);
	row_set_u64(row, "seq_cnt", header->sequence_count);
	row_set_u64(row, "ox_id", header->originator);
	row_set_u64(row, "rx_id", header->responder);

	/* An accept does not say what it answers, unless it comes from the login server. */
	if ((login || (command == ELS_ACCEPT && header->source == FC_ID_LOGIN)) &&
	    els_parse_login(fc, &names)) {
		row_set_text(row, "wwpn", fc_name_text(names.port_name).text);
		row_set_text(row, "wwnn", fc_name_text(names.node_name).text);
	} else if (command == ELS_LOGO && els_parse_logout(fc, &fcid, &names.port_name)) {
		row_set_text(row, "fcid", fc_id_text(fcid).text);
		row_set_text(row, "wwpn", fc_name_text(names.port_name).text);
	} else if (command == ELS_REJECT) {
		row_set_text(row, "reject", els_describe_reject(fc).text);
	}
}

static void report_vlans(struct row *row, const struct fip_message *message)
{
	uint64_t *vlans = xcalloc(message->length / FC_WORD, sizeof(*vlans));
	size_t offset = 0, count = 0;
	uint16_t vlan;

	while (fip_next_vlan(message, &offset, &vlan))
		vlans[count++] = vlan;
	row_set_u64_list(row, "fip_vlans", vlans, count);
	free(vlans);
}

static void report_fip(struct row *row, const struct fip_message *message)
{
	uint32_t present = message->present;

	row_set_text(row, "message", fip_name(message).text);
	if (message->kind)
		row_set_u64(row, "fip_flags", message->flags);
	if (present & BIT(FIP_PRIORITY))
		row_set_u64(row, "fip_priority", message->priority);
	if (present & BIT(FIP_MAC))
		row_set_text(row, "fip_mac", fc_mac_text(message->mac).text);
	if (present & BIT(FIP_NAME))
		row_set_text(row, "fip_name", fc_name_text(message->name).text);
	if (present & (BIT(FIP_MAP) | BIT(FIP_FABRIC)))
		row_set_text(row, "fc_map", fc_id_text(message->map).text);
	if (present & BIT(FIP_FABRIC))
		row_set_text(row, "fabric_name", fc_name_text(message->fabric).text);
	if (present & BIT(FIP_SIZE))
		row_set_u64(row, "max_size_bytes", message->size);
	if (present & BIT(FIP_PERIOD))
		row_set_u64(row, "period_ns", message->period_ms * NSEC_PER_MSEC);
	if (present & BIT(FIP_VLAN))
		report_vlans(row, message);
	if (present & BIT(FIP_PORT)) {
		row_set_text(row, "fcid", fc_id_text(message->port.fcid).text);
		row_set_text(row, "wwpn", fc_name_text(message->port.name).text);
	}
	if (message->service)
		report_fc(row, &message->fc);
}

static const char *name_fc(const struct fc_frame *fc)
{
	switch (fc->header.type) {
	case 0x00:
		return "basic link service";
	case FC_TYPE_ELS:
		return els_name(els_command(fc)) ?: "link service";
	case 0x08:
		return "FCP";
	case FC_TYPE_CT:
		return "generic service";
	default:
		return "other";
	}
}

static void report_fcoe(struct row *row, const struct fcoe_frame *frame)
{
	if (frame->has_header) {
		row_set_text(row, "message", name_fc(&frame->fc));
		row_set_u64(row, "sof", frame->sof);
		report_fc(row, &frame->fc);
	}
	if (frame->has_trailer) {
		row_set_u64(row, "eof", frame->eof);
		row_set_u64(row, "crc", frame->crc);
		row_set_bool(row, "crc_good", frame->crc_holds);
	}
}

/* NULL once there are enough. */
static struct row *add_row(const struct reading *reading, const struct scanned_frame *frame,
			   const struct link_header *link)
{
	struct row *row;

	if (reading->fip_frames + reading->fcoe_frames > reading->rows_max)
		return NULL;
	row = result_add_row(reading->result);
	row_set_u64(row, "frame", frame->number);
	row_set_s64(row, "time_ns", (int64_t)(frame->time_ns - reading->start_ns));
	row_set_text(row, "protocol", link->type == ETH_P_FIP ? "FIP" : "FCoE");
	row_set_text(row, "source_mac", mac_format(link->source).text);
	row_set_text(row, "destination_mac", mac_format(link->destination).text);
	if (link->tag_count)
		row_set_u64(row, "vlan", fcoe_vlan(fcoe_link_of(link).tag));
	row_set_bool(row, "cut_short", frame->length < frame->full_length);
	return row;
}

static void object(struct reading *reading, const struct scanned_frame *frame, struct row *row,
		   const char *problem)
{
	complain(&reading->malformed, "frame %zu: %s", frame->number, problem);
	if (row)
		row_set_text(row, "problem", problem);
}

static void take_fip(struct reading *reading, const struct scanned_frame *frame,
		     const struct packet *packet)
{
	struct fip_message message;
	bool sound = fip_parse(&message, packet->payload, packet->length);
	struct row *row;

	reading->fip_frames++;
	row = add_row(reading, frame, &packet->link);
	if (row)
		report_fip(row, &message);
	if (!sound && frame->length == frame->full_length)
		object(reading, frame, row, message.problem);
}

static void take_fcoe(struct reading *reading, const struct scanned_frame *frame,
		      const struct packet *packet)
{
	struct fcoe_frame fcoe;
	const char *problem;
	struct row *row;

	problem = fcoe_parse(&fcoe, packet->payload, packet->length,
			     packet->length + frame->full_length - frame->length);
	reading->fcoe_frames++;
	reading->good_crcs += fcoe.crc_holds;
	reading->bad_crcs += fcoe.has_trailer && !fcoe.crc_holds;
	row = add_row(reading, frame, &packet->link);
	if (row)
		report_fcoe(row, &fcoe);
	if (problem)
		object(reading, frame, row, problem);
}

static int take_frame(void *context, const struct scanned_frame *frame)
{
	struct reading *reading = context;
	struct packet packet;

	if (frame->number == 1)
		reading->start_ns = frame->time_ns;
	if (!packet_parse_link(&packet, frame->data, frame->length) ||
	    (packet.link.type != ETH_P_FIP && packet.link.type != ETH_P_FCOE))
		return 0;
	reading->cut_frames += frame->length < frame->full_length;
	(packet.link.type == ETH_P_FIP ? take_fip : take_fcoe)(reading, frame, &packet);
	return 0;
}

static void judge(const struct reading *reading)
{
	if (reading->malformed.count)
		result_add_check(reading->result, VERDICT_FAILED,
				 "%s (%" PRIu64 " malformed in all)", reading->malformed.first,
				 reading->malformed.count);
	else if (reading->cut_frames)
		result_add_check(
			reading->result, VERDICT_INCONCLUSIVE,
			"%" PRIu64
			" frames are cut short, and so not checked; capture with no snapshot length",
			reading->cut_frames);
	else
		result_add_check(reading->result, VERDICT_PASSED, "every frame is well-formed");
}

int read_run(struct result *result, const char *path, unsigned int rows_max)
{
	struct reading reading = { .result = result, .rows_max = rows_max };
	struct row *summary = result_summary(result);
	int err = recording_scan(path, take_frame, &reading);
	uint64_t frames = reading.fip_frames + reading.fcoe_frames;

	if (!frames)
		return err
			       ?: fail(EXIT_UNMEASURED,
				       "%s holds no FIP or FCoE frame; choose another file", path);
	if (frames > rows_max)
		result_add_departure(result, "All frames are checked, but --rows lists only %u",
				     rows_max);
	row_set_u64(summary, "fip_frames", reading.fip_frames);
	row_set_u64(summary, "fcoe_frames", reading.fcoe_frames);
	row_set_u64(summary, "good_crcs", reading.good_crcs);
	row_set_u64(summary, "bad_crcs", reading.bad_crcs);
	row_set_u64(summary, "cut_frames", reading.cut_frames);
	row_set_u64(summary, "malformed_frames", reading.malformed.count);
	if (!err)
		judge(&reading);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * As much of a fabric controller and a name server as keeps an initiator logged in: left without
 * answers, it starts again. Registrations are accepted, and queries find nothing.
 */
#include <string.h>

#include "fcoe/fcf.h"

#define CT_HEADER_SIZE	  16
#define CT_COMMAND	  8
#define CT_REJECT	  0x8001
#define CT_ACCEPT	  0x8002
#define CT_REGISTRATION	  0x0200 /* and above */
#define CT_SYMBOLIC_PORT  0x0218 /* RSPN_ID */
#define CT_NOT_REGISTERED 0x0907

static void serve_link_service(const struct fcf *fcf, const struct fc_frame *request,
			       struct packet_builder *answer)
{
	uint32_t server = request->header.destination;
	uint8_t command = els_command(request);
	bool known = server == FC_ID_DIRECTORY || server == FC_ID_CONTROLLER;

	if (known && command == ELS_PLOGI)
		els_put_login(answer, &(struct els_login){ .command = ELS_ACCEPT,
							   .payload_size = FC_PAYLOAD_MAX,
							   .port_name = fcf->name,
							   .node_name = fcf->name });
	else if (known && (command == ELS_SCR || command == ELS_LOGO))
		els_put_accept(answer);
	else
		els_put_reject(answer, ELS_UNSUPPORTED);
}

/* After the header come an FCID in a word, a length and the name. */
static void keep_symbolic_name(struct fcf_login *login, const struct fc_frame *request)
{
	size_t start = CT_HEADER_SIZE + FC_WORD + 1, length;

	if (request->length < start)
		return;
	length = request->payload[start - 1];
	if (length > request->length - start)
		length = request->length - start;
	memcpy(login->symbolic_name, request->payload + start, length);
	login->symbolic_name[length] = '\0';
}

static void serve_directory(struct fcf_login *login, const struct fc_frame *request,
			    struct packet_builder *answer)
{
	unsigned int command = packet_number(request->payload + CT_COMMAND, 2);
	bool accepted = command >= CT_REGISTRATION;

	if (command == CT_SYMBOLIC_PORT)
		keep_symbolic_name(login, request);
	packet_put_bytes(answer, request->payload, CT_COMMAND);
	packet_put(answer, 2, accepted ? CT_ACCEPT : CT_REJECT);
	packet_put(answer, 6, accepted ? 0 : CT_NOT_REGISTERED << 8);
}

bool fcf_serve(const struct fcf *fcf, struct fcf_login *login, const struct fcoe_link *back,
	       const struct fc_frame *request, struct packet_builder *answer)
{
	const struct fc_header *asked = &request->header;
	struct fc_header header = fc_reply_header(asked);
	bool link_service = asked->route == FC_ROUTE_ELS_REQUEST && els_command(request);
	bool directory = asked->route == FC_ROUTE_CT_REQUEST && asked->type == FC_TYPE_CT &&
			 asked->destination == FC_ID_DIRECTORY && request->length >= CT_HEADER_SIZE;
	size_t start;

	if (!link_service && !directory)
		return false;
	start = fcoe_begin(answer, back, &header);
	if (link_service)
		serve_link_service(fcf, request, answer);
	else
		serve_directory(login, request, answer);
	fcoe_end(answer, start);
	return true;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* What a host says to its neighbours: ARP, IPv6 neighbour discovery, and answers to ping. */
#ifndef ENDPOINT_NEIGHBOUR_H
#define ENDPOINT_NEIGHBOUR_H

#include "endpoint/packet.h"

/* A port as its neighbours see it. */
struct station {
	struct link_header link; /* its MAC address as the source, and its tags */
	struct host *hosts[2];	 /* IPv4 and IPv6; either may be NULL */
};

/* The address that @station has on any IPv6 link. */
struct ip_address station_link_local(const struct station *station);

/* Builds the question for the MAC address of @host's gateway. */
void neighbour_solicit(const struct station *station, const struct host *host,
		       struct packet_builder *question);

/*
 * Takes any @packet that has been parsed as far as it goes, and learns a gateway's address from it.
 * True if it has built an answer, which has the question's tags.
 */
bool neighbour_receive(const struct station *station, const struct packet *packet,
		       struct packet_builder *answer);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A port that is listened to through libpcap, beside whoever else is using it. */
#ifndef CAPTURE_TAP_H
#define CAPTURE_TAP_H

#include <pcap/pcap.h>

/* The longest that the kernel holds a frame back from the reader. */
#define TAP_DELAY_MS 20
#define TAP_SNAPSHOT 262144

/*
 * Opens IFACE or NETNS/IFACE for reading without blocking, with times in nanoseconds. @filter may
 * be NULL. Close @pcap with pcap_close(), also after a failure if it is not NULL.
 */
int tap_open(pcap_t **pcap, const char *port, const char *filter);

/* Replaces the filter. */
int tap_set_filter(pcap_t *pcap, const char *filter);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The datapath is the per-frame logic of every engine. It is compiled into the module, the BPF
 * program and the library, so it calls nothing, reads no clock, and has no atomics, unbounded
 * loops or signed division.
 */
#ifndef DATAPATH_BASE_H
#define DATAPATH_BASE_H

#include <uapi/dctest.h>

#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

#ifndef __always_inline
#define __always_inline inline __attribute__((__always_inline__))
#endif

/* For a buffer that is written before it is read, which hardened builds would clear every time. */
#if __has_attribute(__uninitialized__)
#define __dp_scratch __attribute__((__uninitialized__))
#else
#define __dp_scratch
#endif

#define dp_likely(condition)   __builtin_expect(!!(condition), 1)
#define dp_unlikely(condition) __builtin_expect(!!(condition), 0)

#define DP_NEVER	 (~0ULL)
#define DP_ETHERNET_SIZE 14

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define dp_network16(value) __builtin_bswap16(value)
#define dp_network64(value) __builtin_bswap64(value)
#else
#define dp_network16(value) (value)
#define dp_network64(value) (value)
#endif

static __always_inline __u64 dp_load64(const __u8 *bytes)
{
	__u64 value = 0;

	__builtin_memcpy(&value, bytes, sizeof(value));
	return dp_network64(value);
}

static __always_inline void dp_store64(__u8 *bytes, __u64 value)
{
	value = dp_network64(value);
	__builtin_memcpy(bytes, &value, sizeof(value));
}

static __always_inline void dp_store16(__u8 *bytes, __u16 value)
{
	value = dp_network16(value);
	__builtin_memcpy(bytes, &value, sizeof(value));
}

static __always_inline __u64 dp_max(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

static __always_inline __u64 dp_min(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

/* The position of the highest set bit of @value, which is not 0. */
static __always_inline __u32 dp_log2(__u64 value)
{
#ifdef __bpf__
	/* BPF has no instruction for it. Without branches, the verifier follows one path. */
	__u32 log = 0;

	for (__u32 width = 32; width; width /= 2) {
		__u64 high = value >> width;
		__u32 shift;

		asm volatile("" : "+r"(high));
		high = -high;
		asm volatile("" : "+r"(high));
		shift = (high >> 63) * width;
		value >>= shift;
		log += shift;
	}
	return log;
#else
	return 63 - __builtin_clzll(value);
#endif
}

#define DP_ODD_A 0x9e3779b97f4a7c15ULL
#define DP_ODD_B 0xd6e8feb86659fd93ULL

/* Number @index of the pseudorandom sequence of @seed. */
static __always_inline __u64 dp_random(__u64 seed, __u64 index)
{
	__u64 x = seed + (index + 1) * DP_ODD_A;

	x = (x ^ x >> 32) * DP_ODD_B;
	x = (x ^ x >> 32) * DP_ODD_B;
	return x ^ x >> 32;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_MACROS_H
#define UTIL_MACROS_H

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#ifndef BIT
#define BIT(n) (1U << (n))
#endif
#ifndef container_of
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#endif
#ifndef __printf
#define __printf(fmt, args) __attribute__((__format__(__printf__, fmt, args)))
#endif
#ifndef __noreturn
#define __noreturn __attribute__((__noreturn__))
#endif

#ifndef NSEC_PER_SEC
#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC  1000000000ULL
#endif

/* A NULL-terminated list of strings, for initializers. */
#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#endif

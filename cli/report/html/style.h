/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_HTML_STYLE_H
#define REPORT_HTML_STYLE_H

/* The CSS of the page and its figures, for screen and paper. */
extern const char page_style[];

#endif

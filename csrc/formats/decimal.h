/* Rows of float32 to and from decimal text, whatever the locale. */
#ifndef WV_DECIMAL_H
#define WV_DECIMAL_H

#include "base/compiler.h"

enum {
    WV_DECIMAL_WIDTH = 16, /* the most that one value and its space take */
    WV_DECIMAL_SLACK = 32, /* how far past its end formatting may scribble */
};

/* Writes a space and then each value, in few enough digits to read back exactly, whether the
 * reader rounds straight to float32 or through float64. Returns the end of the text. */
char *wv_format_floats(const float *values, size_t count, char *text);

/* Reads `count` plain decimals, each after spaces or tabs, as (float)strtod would, and then the
 * end of the line. `text` must lead to a '\n', after which 8 more bytes can be read. Returns the
 * address of that '\n', or NULL if the line holds anything else: the caller then takes a slower
 * look. */
const char *wv_parse_floats(const char *text, float *values, size_t count);

#endif

/* Both directions work in double, whose 29 spare bits leave room to prove the float32 right. */
#include "formats/decimal.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LARGEST_POWER = 64, LARGEST_EXACT_POWER = 22, MOST_DIGITS = 19, BATCH = 64 };

static const double POWERS[2 * LARGEST_POWER + 1] = {
    1e-64, 1e-63, 1e-62, 1e-61, 1e-60, 1e-59, 1e-58, 1e-57, 1e-56, 1e-55, 1e-54, 1e-53, 1e-52,
    1e-51, 1e-50, 1e-49, 1e-48, 1e-47, 1e-46, 1e-45, 1e-44, 1e-43, 1e-42, 1e-41, 1e-40, 1e-39,
    1e-38, 1e-37, 1e-36, 1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28, 1e-27, 1e-26,
    1e-25, 1e-24, 1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13,
    1e-12, 1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,  1e-5,  1e-4,  1e-3,  1e-2,  1e-1,  1e0,
    1e1,   1e2,   1e3,   1e4,   1e5,   1e6,   1e7,   1e8,   1e9,   1e10,  1e11,  1e12,  1e13,
    1e14,  1e15,  1e16,  1e17,  1e18,  1e19,  1e20,  1e21,  1e22,  1e23,  1e24,  1e25,  1e26,
    1e27,  1e28,  1e29,  1e30,  1e31,  1e32,  1e33,  1e34,  1e35,  1e36,  1e37,  1e38,  1e39,
    1e40,  1e41,  1e42,  1e43,  1e44,  1e45,  1e46,  1e47,  1e48,  1e49,  1e50,  1e51,  1e52,
    1e53,  1e54,  1e55,  1e56,  1e57,  1e58,  1e59,  1e60,  1e61,  1e62,  1e63,  1e64,
};
static const uint32_t SMALL_POWERS[9] = {1,      10,      100,      1000,     10000,
                                         100000, 1000000, 10000000, 100000000};
static const uint64_t EIGHT_ZEROS = 0x3030303030303030;

static double power_of_ten(int exponent) { return POWERS[LARGEST_POWER + exponent]; }

typedef struct {
    uint64_t digits;
    int exponent; /* the value is digits * 10^exponent */
} decimal;

/* Eight characters are handled as one word, the first in its lowest byte. */
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define first_is_lowest(word) __builtin_bswap64(word)
#else
#define first_is_lowest(word) (word)
#endif

static uint64_t load_eight(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return first_is_lowest(word);
}

static void store_eight(char *text, uint64_t word) {
    word = first_is_lowest(word);
    memcpy(text, &word, sizeof word);
}

/* Writing */

/* Scale by the power of ten that makes the interval which rounds to x from 1 to 10 wide. It then
 * holds at most one multiple of 10, which is the shortest decimal; failing that, the nearest
 * integer is. This is the idea of Giulietti's Schubfach, with a margin in place of exact
 * arithmetic: a decimal on the very edge of the interval is passed over for a longer one. */
static decimal shortest_decimal(float x) {
    const double margin = 2e-7;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int binary_exponent = WV_MAX((int)(bits >> 23), 1) - 150;
    uint64_t gap_bits = (uint64_t)(1023 + binary_exponent) << 52;
    double gap;
    memcpy(&gap, &gap_bits, sizeof gap);
    bool is_lopsided = bits << 9 == 0 && bits >> 23 > 1; /* the float below is half as far */
    /* floor(log10(the width)), from log10(2) and log10(4/3) with 20 bits of fraction */
    int log10_width = binary_exponent * 315653 - (is_lopsided ? 131008 : 0);
    int exponent = ((log10_width + (LARGEST_POWER << 20)) >> 20) - LARGEST_POWER;

    double scale = power_of_ten(-exponent), centre = x * scale, above = gap * scale / 2;
    double low = centre - (is_lopsided ? above / 2 : above) + margin;
    uint32_t tens = (uint32_t)(centre + above - margin) / 10 * 10;
    uint32_t nearest = (uint32_t)(centre + 0.5);
    nearest += nearest < low;
    uint32_t use_tens = 0u - (tens >= low); /* a mask, since a branch here is a coin toss */
    return (decimal){(tens & use_tens) | (nearest & ~use_tens), exponent};
}

/* The digits of n < 10^8, one a byte, the first in the lowest. */
static uint64_t spread_digits(uint32_t n) {
    uint64_t fours = n / 10000 | (uint64_t)(n % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000f;
    return high | (twos - 10 * high) << 8;
}

/* How many of eight spread digits there are, up to the last that is not 0. */
static int significant_count(uint64_t digits) {
    uint64_t marks = (digits + 0x7f7f7f7f7f7f7f7f) & 0x8080808080808080;
    marks |= marks >> 8;
    marks |= marks >> 16;
    marks |= marks >> 32;
    return (int)((marks >> 7) * 0x0101010101010101 >> 56);
}

/* first.rest x 10^power, with `rest` spread. */
typedef struct {
    uint64_t rest;
    int power;
    char first;
} scientific;

static scientific to_scientific(decimal number) {
    uint32_t n = (uint32_t)number.digits;
    int power = number.exponent + 8;
    for (; n < 1000000; power--) n *= 10; /* only subnormal floats have so few digits */
    int missing = (n < 10000000) + (n < 100000000);
    n *= SMALL_POWERS[missing];
    return (scientific){spread_digits(n % 100000000), power - missing, (char)('0' + n / 100000000)};
}

/* As Python lays floats out: 0.00123, 12.3, 1.23e-05. */
static char *write_scientific(scientific number, char *text) {
    uint64_t rest = number.rest;
    int rest_count = significant_count(rest), power = number.power;
    if (power < 0 && power >= -4) {
        memcpy(text, "0.000000", 8);
        text += 1 - power;
        *text = number.first;
        store_eight(text + 1, rest + EIGHT_ZEROS);
        return text + 1 + rest_count;
    }
    int whole = power >= 0 && power < 8 ? power : 0; /* digits of `rest` before the point */
    text[0] = number.first;
    store_eight(text + 1, rest + EIGHT_ZEROS);
    text[1 + whole] = '.';
    store_eight(text + 2 + whole, (rest >> 8 * whole) + EIGHT_ZEROS);
    if (whole == power) return text + 2 + WV_MAX(rest_count, whole + 1);
    text += rest_count ? 2 + rest_count : 1;
    int size = power < 0 ? -power : power;
    char suffix[4] = {'e', power < 0 ? '-' : '+', (char)('0' + size / 10), (char)('0' + size % 10)};
    memcpy(text, suffix, 4);
    return text + 4;
}

static bool has_digits(float size) { return size > 0 && size <= FLT_MAX; }

/* A value's steps are one long chain. Short loops over a batch let the CPU overlap many chains. */
static char *format_batch(const float *values, size_t count, char *text) {
    decimal decimals[BATCH];
    scientific numbers[BATCH];
    for (size_t i = 0; i < count; i++)
        decimals[i] = shortest_decimal(has_digits(fabsf(values[i])) ? fabsf(values[i]) : 1);
    for (size_t i = 0; i < count; i++) numbers[i] = to_scientific(decimals[i]);
    for (size_t i = 0; i < count; i++) {
        float size = fabsf(values[i]);
        memcpy(text, " -", 2);
        text += 1 + (signbit(values[i]) != 0);
        if (has_digits(size)) {
            text = write_scientific(numbers[i], text);
        } else {
            memcpy(text, size == 0 ? "0.0" : size > 0 ? "inf" : "nan", 3);
            text += 3;
        }
    }
    return text;
}

char *wv_format_floats(const float *values, size_t count, char *text) {
    for (size_t done = 0; done < count; done += BATCH)
        text = format_batch(values + done, WV_MIN(BATCH, count - done), text);
    return text;
}

/* Reading */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* Appends the up to eight digits at `text` to `digits`, with no branch, and returns how many. */
WV_INLINE unsigned append_digits(const char *text, uint64_t *digits) {
    uint64_t bytes = load_eight(text) ^ EIGHT_ZEROS;
    uint64_t others = ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
    unsigned count = (wv_lowest_bit(others >> 7 | (uint64_t)1 << 63) + 1) / 8;
    bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
    *digits = *digits * SMALL_POWERS[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
    return count;
}

static const char *read_exponent(const char *text, int *exponent) {
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    const char *start = text;
    int size = 0;
    while (is_digit(*text) && size < 1000) size = 10 * size + (*text++ - '0');
    *exponent += is_negative ? -size : size;
    return text > start ? text : NULL;
}

/* Most files have 6 to 10 digits after the point. Two blind steps of eight cover them. */
WV_INLINE const char *read_fraction(const char *text, decimal *number) {
    const char *start = text;
    if (number->digits < 1000) {
        text += append_digits(text, &number->digits);
        text += append_digits(text, &number->digits);
    }
    while (is_digit(*text) && number->digits < 1000000000000000000 && text - start < 1000)
        number->digits = 10 * number->digits + (uint64_t)(*text++ - '0');
    number->exponent = (int)(start - text);
    while (is_digit(*text) && number->digits >= 1000000000000000000) text++; /* past double */
    return text;
}

WV_INLINE const char *read_decimal(const char *text, decimal *number) {
    const char *start = text;
    *number = (decimal){0, 0};
    while (is_digit(*text)) number->digits = 10 * number->digits + (uint64_t)(*text++ - '0');
    if (text == start || text - start > MOST_DIGITS) return NULL;
    if (*text == '.') text = read_fraction(text + 1, number);
    return (*text | 0x20) == 'e' ? read_exponent(text + 1, &number->exponent) : text;
}

/* False if the float is out of range, or so near a tie that it takes exact arithmetic. */
WV_INLINE bool round_to_float(decimal number, float *result) {
    if (number.digits >> 53 == 0 && number.exponent <= 0 &&
        number.exponent >= -LARGEST_EXACT_POWER) { /* two exact doubles: one rounding, as strtod */
        *result = (float)((double)(int64_t)number.digits / power_of_ten(-number.exponent));
        return true;
    }
    if (number.exponent < -LARGEST_POWER || number.exponent > LARGEST_POWER) return false;
    double value = (double)number.digits * power_of_ten(number.exponent);
    if (value > FLT_MAX) return false;
    *result = (float)(value * (1 - 1e-15));
    return *result == (float)(value * (1 + 1e-15));
}

const char *wv_parse_floats(const char *text, float *values, size_t count) {
    static const float SIGNS[2] = {1, -1};
    for (size_t i = 0; i < count; i++) {
        if (!is_blank(*text++)) return NULL;
        while (is_blank(*text)) text++;
        bool is_negative = *text == '-';
        decimal number;
        float size;
        text = read_decimal(text + is_negative, &number);
        if (!text || !round_to_float(number, &size)) return NULL;
        values[i] = size * SIGNS[is_negative];
    }
    while (is_blank(*text) || *text == '\r') text++;
    return *text == '\n' ? text : NULL;
}

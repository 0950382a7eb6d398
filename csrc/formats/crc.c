/* CRC-32's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so also its 128th power, which
 * over GF(2) is the same with each x standing for 16 bytes. Dividing by that keeps the CRC, and
 * needs only XORs of whole vectors. See Sam Russell, "Chorba: a novel CRC32 implementation". */
#include "formats/crc.h"

#include <string.h>

enum {
    NEAREST = (300 - 155) * WV_CRC_UNIT, /* how far back each term reaches */
    SECOND = (300 - 117) * WV_CRC_UNIT,
    THIRD = (300 - 89) * WV_CRC_UNIT,
    FURTHEST = WV_CRC_REMAINDER,
    BLOCK = 16384, /* stays in the L1 cache */
};

/* One step of the long division for each byte. `quotient` has FURTHEST bytes before it. */
WV_INLINE void subtract_terms(const uint8_t *message, size_t length, const uint8_t *quotient,
                              uint8_t *result) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)length; i++)
        result[i] = message[i] ^ quotient[i - NEAREST] ^ quotient[i - SECOND] ^
                    quotient[i - THIRD] ^ quotient[i - FURTHEST];
}

void wv_crc_fold(const uint8_t *message, size_t length, uint32_t state, uint8_t *remainder) {
    _Alignas(WV_CACHE_LINE) uint8_t window[FURTHEST + BLOCK];
    uint8_t *quotient = window + FURTHEST;
    memset(window, 0, FURTHEST);
    for (int i = 0; i < 4; i++) window[i] = (uint8_t)(state >> 8 * i); /* reaches byte i alone */
    for (size_t left = length - WV_CRC_REMAINDER, step; left; left -= step, message += step) {
        step = WV_MIN(left, BLOCK);
        subtract_terms(message, step, quotient, quotient);
        memmove(window, window + step, FURTHEST);
    }
    memset(quotient, 0, WV_CRC_REMAINDER);
    subtract_terms(message, WV_CRC_REMAINDER, quotient, remainder);
}

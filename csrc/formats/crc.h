/* CRC-32 at the speed of memory, with no special instructions. */
#ifndef WV_CRC_H
#define WV_CRC_H

#include "base/compiler.h"

enum { WV_CRC_UNIT = 16, WV_CRC_REMAINDER = 300 * WV_CRC_UNIT };

/* Shortens a message of at least WV_CRC_REMAINDER bytes to that many. They take a CRC register
 * from zero to where the message takes it from `state`. */
void wv_crc_fold(const uint8_t *message, size_t length, uint32_t state, uint8_t *remainder);

#endif

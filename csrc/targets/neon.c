#include "targets/dispatch.h"

#ifdef WV_ARM
#include <math.h>
#include <string.h>

#define WV_FOR_TARGET(name) name##_neon
#include "simd/neon.h"

#include "kernels/all.h"
#endif

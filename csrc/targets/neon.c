#include "targets/dispatch.h"

#ifdef WV_ARM
#define WV_FOR_TARGET(name) name##_neon
#include "simd/neon.h"

#include "kernels/all.h"
#endif

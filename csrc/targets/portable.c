#include "targets/dispatch.h"

#define WV_FOR_TARGET(name) name##_portable
#include "simd/portable.h"

#include "kernels/all.h"

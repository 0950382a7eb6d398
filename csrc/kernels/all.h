/* Every kernel. Each file of targets/ includes this once, after its vector primitives. */
#include "simd/derived.h"

#include "kernels/glove.h"
#include "kernels/search.h"
#include "kernels/softmax.h"
#include "kernels/word2vec.h"

#include "kernels/changes.h"

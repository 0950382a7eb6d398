cdef extern from "targets/dispatch.h" nogil:
    ctypedef enum wv_target:
        WV_AVX512
        WV_AVX2
        WV_NEON
        WV_PORTABLE

    bint wv_target_is_usable(wv_target target)

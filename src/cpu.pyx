"""The instruction set that kernels run on."""

import os

from targets cimport WV_AVX2, WV_AVX512, WV_NEON, WV_PORTABLE, wv_target_is_usable

cdef dict USABLE = {
    name: target
    for name, target in [
        ("avx512", WV_AVX512), ("avx2", WV_AVX2), ("neon", WV_NEON), ("portable", WV_PORTABLE)
    ]
    if wv_target_is_usable(target)
}


def usable_targets():
    """The names of the targets that this CPU runs, fastest first."""
    return list(USABLE)


def target_name():
    """The target that WORDVANE_SIMD names, or else the fastest."""
    name = os.environ.get("WORDVANE_SIMD", "").lower() or next(iter(USABLE))
    if name not in USABLE:
        raise ValueError(
            f"WORDVANE_SIMD={name} is not a target that this CPU runs. "
            f"Unset it, or choose one of: {', '.join(USABLE)}."
        )
    return name


def target():
    """That target as a wv_target, to pass to C."""
    return USABLE[target_name()]

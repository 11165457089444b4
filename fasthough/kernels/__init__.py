"""All Numba code, a file per stage: arrays in, arrays out.

Kernels check nothing, so their callers own the shapes. Images inside are indexed `[x, y]`: the
resampler transposes as it filters, and vectors run down the columns from there on.
"""

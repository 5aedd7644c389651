"""JIT compilation with numba, SIMD primitives, and the graph kernels built on them."""

"""SIMD values, shared memory and the compiler with its cache. No physics."""

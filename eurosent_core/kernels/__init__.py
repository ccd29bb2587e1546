"""How code is compiled with numba, and the array types that it takes."""

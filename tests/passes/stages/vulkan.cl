// What Vulkan's target makes of memory and arithmetic, by what the GPU has.
#define I get_global_id(0)
#define T get_local_id(0)

// RUN: %stages kernel=join_accesses target=vulkan local=256 | grep " join-accesses: changed"
// RUN: %stages kernel=not_join_accesses target=vulkan local=256 | not grep " join-accesses: changed"
kernel void join_accesses(global float* a, global float* b) { a[I] = b[2 * I] + b[2 * I + 1]; }
kernel void not_join_accesses(global float* a, global float* b) { a[I] = b[2 * I] + b[2 * I + 2]; }

// A byte shares its word with other work-items' bytes.
// RUN: %opt kernel=store_byte target=vulkan local=256 | grep "call.*atomic"
// RUN: %opt kernel=store_byte target=vulkan+local-views+narrow-local-views local=256 | not grep "call.*atomic"
kernel void store_byte(local char* bytes, int n) { bytes[T] = n; }

// The driver's own instruction serves only if it rounds once.
// RUN: %opt kernel=fused target=vulkan+double local=256 | grep "fmul double"
// RUN: %opt kernel=fused target=vulkan+double+fma local=256 | not grep "double"
kernel void fused(global float* a, float x) { a[I] = fma(a[I], x, x); }

// A division that the driver rounds correctly is not refined, and one by a power of two is a product.
// RUN: %opt kernel=quotient target=vulkan+fma local=256 | grep "fcmp"
// RUN: %opt kernel=quotient target=vulkan+fma+quotients local=256 | not grep "fcmp"
kernel void quotient(global float* a, float x) { a[I] /= x; }
// RUN: %opt kernel=quarter target=vulkan local=256 fix=1,4 | grep "fmul float .*, 2.500000e-01"
kernel void quarter(global float* a, int n) { a[I] /= n; }

// The path for huge angles goes, although a subnormal angle is first made zero.
// RUN: %opt kernel=small_angle target=vulkan+double+fma local=256 | not grep "fpext"
// RUN: %opt kernel=any_angle target=vulkan+double+fma local=256 | grep "fpext"
kernel void small_angle(global float* a, uchar n, char m) { a[I] = sin(0.1f * n) + sin(0.2f * m); }
kernel void any_angle(global float* a) { a[I] = sin(0.1f * a[I]); }

// Where a driver runs loads from one address that nobody reaches, each address depends on the thread.
// RUN: %opt kernel=guarded target=vulkan+eager-loads local=256 | grep "lshr i32 .*, 31"
// RUN: %opt kernel=guarded target=vulkan local=256 | not grep "lshr i32 .*, 31"
kernel void guarded(global int* a, uint n) { *a = n < 9 ? a[n] : 7; }

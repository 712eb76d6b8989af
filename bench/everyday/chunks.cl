// Written for a CPU: a few work-items, each with a long run of its own.
//! size 1<<21 1<<24
//! global 64
//! arg random int n 0 1000
//! arg out int n
//! arg int n
kernel void run(global const int* values, global int* results, int count) {
  int each = (count + get_global_size(0) - 1) / get_global_size(0);
  int first = get_global_id(0) * each, end = min(first + each, count);
  for (int i = first; i < end; i++) results[i] = min(values[i] * 3 + 1, 2000);
}

// Which launches get a draft: those whose work is known to be little.
// DEFINE: %{draft} = %opt local=64 emit=remarks
#define WORK(i) a[i] = sin(a[i]) * exp(a[i])

// RUN: %{draft} kernel=straight scale=256,0 | grep "is a draft"
// RUN: %{draft} kernel=straight scale=1000000,0 | not grep "is a draft"
// RUN: %{draft} kernel=straight | not grep "is a draft"
kernel void straight(global float* a) { WORK(get_global_id(0)); }

// RUN: %{draft} kernel=counted scale=64,0,10 | grep "is a draft"
// RUN: %{draft} kernel=counted scale=64,0,100000 | not grep "is a draft"
kernel void counted(global float* a, int n) {
  for (int i = 0; i < n; ++i) WORK(get_global_id(0) * n + i);
}

// Only the argument that bounds the loop counts.
// RUN: %{draft} kernel=seeded scale=64,0,10,100000 | grep "is a draft"
// RUN: %{draft} kernel=seeded scale=64,0,100000,10 | not grep "is a draft"
kernel void seeded(global float* a, int n, int first) {
  for (int i = 0; i < n; ++i) WORK(first + get_global_id(0) * n + i);
}

// The work-items share this loop.
// RUN: %{draft} kernel=striding scale=256,0,4000 | grep "is a draft"
// RUN: %{draft} kernel=striding scale=256,0,4000000 | not grep "is a draft"
kernel void striding(global float* a, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) WORK(i);
}

// RUN: %{draft} kernel=bound_in_memory scale=64,0 | not grep "is a draft"
kernel void bound_in_memory(global float* a, global int* n) {
  for (int i = 0; i < *n; ++i) WORK(i * 64 + get_global_id(0));
}

// RUN: %{draft} kernel=ends_on_data scale=64,0 | not grep "is a draft"
kernel void ends_on_data(global float* a) {
  while (a[get_global_id(0)] < 4) WORK(get_global_id(0));
}

// Its full code is as quick to compile.
// RUN: %{draft} kernel=tiny scale=64,0 | not grep "is a draft"
kernel void tiny(global float* a) { a[get_global_id(0)] += 1; }

// It may count on its work-items keeping step.
// RUN: %{draft} kernel=in_step scale=64,0 | not grep "is a draft"
kernel void in_step(volatile global float* a) { WORK(get_global_id(0)); }

// A loop makes even a small kernel slow to vectorise. Its first index is below the number of work-items.
// RUN: %{draft} kernel=fill scale=1024,0,4096 | grep "is a draft"
// A longer launch has vectors, and only a long one has rivals too.
// RUN: %{draft} kernel=fill scale=1024,0,100000 | grep "lanes"
// RUN: %{draft} kernel=fill scale=1024,0,100000 | not grep "if it proves faster"
// RUN: %{draft} kernel=fill scale=1024,0,10000000 | grep "if it proves faster"
kernel void fill(global float* a, long n) {
  for (long i = get_local_size(0) * get_group_id(0) + get_local_id(0); i < n; i += get_global_size(0)) a[i] = 1;
}

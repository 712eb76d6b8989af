// RUN: %opt kernel=wraps dimensions=2 print=peel-first-round emit=none 2>&1 | FileCheck %s
// RUN: %opt kernel=strides print=peel-first-round emit=none 2>&1 | FileCheck %s --check-prefix=KEPT
// CHECK-NOT: alloca
// CHECK-COUNT-2: store float
kernel void wraps(global float* out, ulong width, ulong height) {
  ulong first[2] = {get_global_id(0), get_global_id(1)}, at[2] = {first[0], first[1]};
  ulong step[2] = {get_global_size(0), get_global_size(1)}, end[2] = {width, height};
  for (bool more = at[0] < width && at[1] < height; more;) {
    out[at[1] * width + at[0]] += 1;
    more = false;
    for (int d = 0; d < 2; d++) {
      at[d] += step[d];
      if ((more = at[d] < end[d])) break;
      at[d] = first[d];
    }
  }
}

// KEPT: store float
// KEPT-NOT: store float
kernel void strides(global float* out, ulong count) {
  for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) out[i] += 1;
}

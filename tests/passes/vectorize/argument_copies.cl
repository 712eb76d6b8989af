// RUN: %opt kernel=reads print=arguments-in-place emit=none 2>&1 | FileCheck %s
// RUN: %opt kernel=writes print=arguments-in-place emit=none 2>&1 | FileCheck %s --check-prefix=KEPT
typedef struct { float weights[64]; } Table;
typedef struct { int unused; Table table; } Outer;

// CHECK: define
// CHECK-NOT: alloca
// CHECK: ret void
kernel void reads(global float* out, Table table, int k) {
  Outer outer;
  outer.table = table;
  out[get_global_id(0)] = outer.table.weights[k];
}

// KEPT: alloca
kernel void writes(global float* out, Table table, int k) {
  Outer outer;
  outer.table = table;
  outer.table.weights[get_global_id(0)] = 0;
  out[get_global_id(0)] = outer.table.weights[k];
}

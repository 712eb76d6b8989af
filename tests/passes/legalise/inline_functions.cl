// Any number of parts of a program may define the same inline function, however it is spelt.
// RUN: %opt emit=ir options=-w | FileCheck %s
// RUN: %opt emit=ir options=-cl-opt-disable | FileCheck %s
// CHECK-DAG: define weak_odr {{.*}} @plain(
// CHECK-DAG: define weak_odr {{.*}} @declared_extern(
// CHECK-DAG: define internal {{.*}} @own(
// CHECK-DAG: define dso_local {{.*}} @not_inline(
inline int plain(int x) { return x + 1; }
extern inline int declared_extern(int x) { return x + 2; }
static inline int own(int x) { return x + 3; }
int not_inline(int x) { return x + 4; }
kernel void k(global int* out) { *out = plain(declared_extern(own(not_inline(*out)))); }

; RUN: %opt pass=flatten-address-spaces | FileCheck %s

; CHECK: @tile = global i32 0
; CHECK: @pointer = constant { ptr } { ptr @tile }
@tile = addrspace(3) global i32 0
@pointer = addrspace(2) constant { ptr addrspace(4) } { ptr addrspace(4) addrspacecast (ptr addrspace(3) @tile to ptr addrspace(4)) }

; CHECK:      define void @k(ptr %p)
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @tile, i64 4, i1 false)
define void @k(ptr addrspace(1) %p) {
  %generic = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
  call void @llvm.memcpy.p4.p3.i64(ptr addrspace(4) %generic, ptr addrspace(3) @tile, i64 4, i1 false)
  ret void
}

; RUN: %opt pass=carry-masks-wide | FileCheck %s

; CHECK: [[WIDE:%.+]] = sext <8 x i1> %mask to <8 x i32>
; CHECK: select <8 x i1> %mask, <8 x i32> %a, <8 x i32> %b
; CHECK: next:
; CHECK: [[AGAIN:%.+]] = icmp slt <8 x i32> [[WIDE]], zeroinitializer
; CHECK: select <8 x i1> [[AGAIN]]
define <8 x i32> @crosses_a_block(<8 x i32> %a, <8 x i32> %b) {
  %mask = icmp sgt <8 x i32> %a, %b
  %near = select <8 x i1> %mask, <8 x i32> %a, <8 x i32> %b
  br label %next
next:
  %far = select <8 x i1> %mask, <8 x i32> %near, <8 x i32> %a
  ret <8 x i32> %far
}

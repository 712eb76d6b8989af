; RUN: %opt pass=narrow-counters | FileCheck %s
; CHECK: %i = phi i32 [ 0, %entry ], [ [[NEXT:%[0-9]+]], %loop ]
; CHECK: %other = phi i32 [ 0, %entry ], [ %half, %loop ]
; CHECK: [[STEP:%[0-9]+]] = trunc i64 %step to i32
; CHECK: [[NEXT]] = add i32 %i, [[STEP]]
define void @counts(i64 %step, i1 %again) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %other = phi i32 [ 0, %entry ], [ %half, %loop ]
  %wide = sext i32 %i to i64
  %sum = add i64 %wide, %step
  %next = trunc i64 %sum to i32
  %shifted = lshr i64 %sum, 1
  %half = trunc i64 %shifted to i32
  br i1 %again, label %loop, label %done
done:
  ret void
}

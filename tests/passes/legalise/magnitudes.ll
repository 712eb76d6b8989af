; RUN: %opt pass=fold-huge-tests | FileCheck %s
; CHECK: call void @use(i1 false, i1 %wide, i1 %unknown, i1 %divided)
declare void @use(i1, i1, i1, i1)
define void @angles(i8 %byte, i32 %word, float %real) {
  %small = sitofp i8 %byte to float
  %angle = fmul float %small, 3.0
  %narrow = fcmp ogt float %angle, 1024.0
  %large = uitofp i32 %word to float
  %wide = fcmp ogt float %large, 1024.0
  %sum = fadd float %small, %real
  %unknown = fcmp ogt float %sum, 1024.0
  %quotient = fdiv float %small, 0.0625
  %divided = fcmp ogt float %quotient, 1024.0
  call void @use(i1 %narrow, i1 %wide, i1 %unknown, i1 %divided)
  ret void
}

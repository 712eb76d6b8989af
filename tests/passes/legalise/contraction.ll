; RUN: %opt pass=fix-contraction | FileCheck %s

; CHECK-LABEL: @decided(
; CHECK-NEXT: call float @llvm.fma.f32(float %a, float %b, float %c)
define float @decided(float %a, float %b, float %c) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; CHECK-LABEL: @fast_math_stays_open(
; CHECK-NEXT: call fast float @llvm.fmuladd.f32
define float @fast_math_stays_open(float %a, float %b, float %c) {
  %r = call fast float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; RUN: %opt pass=fix-contraction | FileCheck %s

; CHECK-LABEL: @decided(
; CHECK-NEXT: call float @llvm.fma.f32(float %a, float %b, float %c)
define float @decided(float %a, float %b, float %c) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; CHECK-LABEL: @also_with_fast_math(
; CHECK-NEXT: call float @llvm.fma.f32
define float @also_with_fast_math(float %a, float %b, float %c) {
  %r = call fast float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; RUN: %opt pass=split-vectors | FileCheck %s

; CHECK-LABEL: @components(
; CHECK-COUNT-2: fneg float
; CHECK-NOT:     <2 x float>
define void @components(ptr %p) {
  %v = load <2 x float>, ptr %p
  %n = fneg <2 x float> %v
  store <2 x float> %n, ptr %p
  ret void
}

; CHECK-LABEL: @bytes_move_as_one_word(
; CHECK-NEXT: load i32, ptr %p
; CHECK-NOT:  load
; CHECK:      ret i8
define i8 @bytes_move_as_one_word(ptr %p) {
  %v = load <4 x i8>, ptr %p
  %a = extractelement <4 x i8> %v, i32 0
  %b = extractelement <4 x i8> %v, i32 2
  %sum = add i8 %a, %b
  ret i8 %sum
}

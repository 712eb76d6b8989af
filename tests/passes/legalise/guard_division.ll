; RUN: %opt pass=guard-division | FileCheck %s

; CHECK-LABEL: @divisor_may_be_zero(
; CHECK:      [[D:%.+]] = freeze i32 %d
; CHECK-NEXT: [[ZERO:%.+]] = icmp eq i32 [[D]], 0
; CHECK-NEXT: [[SAFE:%.+]] = select i1 [[ZERO]], i32 1, i32 [[D]]
; CHECK-NEXT: udiv i32 %n, [[SAFE]]
define i32 @divisor_may_be_zero(i32 %n, i32 %d) {
  %q = udiv i32 %n, %d
  ret i32 %q
}

; CHECK-LABEL: @quotient_may_overflow(
; CHECK:      [[MINUS:%.+]] = icmp eq i32 {{.*}}, -1
; CHECK:      [[NEGATED:%.+]] = sub i32 0, %n
; CHECK-NEXT: [[N:%.+]] = select i1 [[MINUS]], i32 [[NEGATED]], i32 %n
; CHECK:      sdiv i32 [[N]]
define i32 @quotient_may_overflow(i32 %n, i32 %d) {
  %q = sdiv i32 %n, %d
  ret i32 %q
}

; CHECK-LABEL: @safe_constant(
; CHECK-NEXT: srem i32 %n, 7
define i32 @safe_constant(i32 %n) {
  %r = srem i32 %n, 7
  ret i32 %r
}

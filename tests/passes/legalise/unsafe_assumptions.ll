; RUN: %opt pass=drop-unsafe-assumptions | FileCheck %s

; CHECK:      define i32 @restricted(ptr %p, float %x) [[ATTRIBUTES:#[0-9]+]]
; CHECK-NEXT: %i = fptosi float %x to i32
; CHECK-NEXT: [[FROZEN:%.+]] = freeze i32 %i
; CHECK-NEXT: ret i32 [[FROZEN]]
; CHECK:      attributes [[ATTRIBUTES]] = { null_pointer_is_valid }
define i32 @restricted(ptr noalias nonnull align 4 %p, float noundef %x) mustprogress {
  %i = fptosi float %x to i32
  ret i32 %i
}

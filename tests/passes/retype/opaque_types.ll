; RUN: %opt pass=replace-opaque-types | FileCheck %s

; CHECK:      define void @k(ptr %image)
; CHECK-NEXT: call void @read(ptr %image, i32 18)
; CHECK-NOT:  __translate_sampler_initializer
define void @k(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image) {
  %sampler = call target("spirv.Sampler") @__translate_sampler_initializer(i32 18)
  call void @read(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %sampler)
  ret void
}
declare target("spirv.Sampler") @__translate_sampler_initializer(i32)
declare void @read(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"))

#pragma once
#include "devices/vulkan/gpu.h"

namespace heddle::vulkan {

/// A shader as the driver has compiled it, for one size of group and of local memory. The kernel cache keeps what the
/// driver needs to do that again quickly.
class Pipeline {
 public:
  struct Shape {
    uint32_t threads = 1;
    uint32_t local_bytes = 0;
    bool uses_sub_groups = false;

    auto operator<=>(const Shape&) const = default;
  };

  /// Throws Error.
  Pipeline(Gpu& gpu, const std::string& spirv, Shape shape, std::string_view kernel);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  void dispatch(Batch& batch, std::span<const uint32_t> words, const std::array<uint32_t, 3>& groups) const;

 private:
  /// A software driver makes its machine code in the first dispatch, which would count as the kernel's time.
  void finish_compiling() const;

  Gpu& gpu_;
  VkPipeline pipeline_ = nullptr;
};

}  // namespace heddle::vulkan

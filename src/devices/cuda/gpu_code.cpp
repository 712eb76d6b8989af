#include "devices/cuda/gpu_code.h"

#include <algorithm>
#include <cstring>

#include "devices/gpu/driver_exit.h"
#include "protocol/gpu_textures.h"

namespace heddle::cuda {
namespace {

constexpr Extent kLargestGrid = {INT32_MAX, 65535, 65535};
/// A launch with large private arrays runs as many groups at once as fit in this.
constexpr uint64_t kPrivateMemoryBytes = uint64_t{2} << 30;

}  // namespace

BoundLaunch::BoundLaunch(const KernelLaunch& launch, Device& device, Card& card)
    : launch(launch), description(launch.describe(device)) {
  arguments.resize(launch.arguments.size() + sizeof(uint64_t));  // The parameter is whole words.
  launch.bind(device, arguments.data());
  for (const auto& [index, format] : launch.variant->launch_class.fixed) {
    if (index >= launch.kernel.arguments.size() || !(format & protocol::kFormatHasTextures)) continue;
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    if (argument.kind != protocol::ArgumentKind::Image) continue;
    const Memory& image = *std::ranges::find(launch.bindings, index, &KernelLaunch::Binding::index)->memory;
    protocol::ImageDescriptor descriptor{};
    std::memcpy(&descriptor, &arguments[argument.offset], sizeof descriptor);
    const auto table = card.textures.table_for(static_cast<const Image&>(image).layout, descriptor.data);
    descriptor.slice_pitch = address_of(*table);
    std::memcpy(&arguments[argument.offset], &descriptor, sizeof descriptor);
    resources.push_back(table);
  }
}

/// A module holds up every call in its context while it is assembled, and so drivers from 525 on get a library.
struct GpuCode::Image {
  Result load(const std::string& ptx) {
    const Result result =
        driver().load_library(&library, ptx.c_str(), names, values, std::size(names), nullptr, nullptr, 0);
    if (result == Result::kNotSupported)
      return driver().load_module(&module, ptx.c_str(), std::size(names), names, values);
    return result == Result::kSuccess ? driver().module_of_library(&module, library) : result;
  }

  void unload() const {
    if (library)
      driver().unload_library(library);
    else if (module)
      driver().unload_module(module);
  }

  LibraryHandle library = nullptr;
  ModuleHandle module = nullptr;
  /// A library may be assembled again for a later context.
  char log[2048] = {};
  int names[2] = {kJitErrorLog, kJitErrorLogBytes};
  void* values[2] = {log, reinterpret_cast<void*>(sizeof log - 1)};
};

GpuCode::GpuCode(Card& card, const protocol::KernelInfo& kernel, const protocol::KernelCode& code)
    : card_(card),
      fixed_bytes_(code.fixed_bytes),
      private_bytes_(code.item_bytes),
      width_(std::max(code.width, 1U)),
      lanes_(code.fiber_items),
      image_(std::make_shared<Image>()) {
  const gpu::DriverCompilation compilation;
  const Session::Scope scope(card_.session);
  Result result = image_->load(code.image);
  if (result == Result::kSuccess)
    result = driver().find_function(&function_, image_->module, protocol::gpu_entry_name(kernel.name).c_str());
  if (result != Result::kSuccess) image_->unload();
  Session::check(result, format("load kernel '{}'{}", kernel.name, *image_->log ? format(" ({})", image_->log) : ""));
  // Inline PTX may declare shared memory of its own, and then the limit cannot be raised this far.
  driver().set_function_attribute(function_, kMostDynamicSharedBytes, card.most_shared_bytes);
}

GpuCode::~GpuCode() {
  card_.session.when_idle([image = image_] { image->unload(); });
}

void GpuCode::start(BoundLaunch& bound, const protocol::LaunchClass& facts, StreamHandle stream) const {
  const KernelLaunch& launch = bound.launch;
  protocol::Launch& range = bound.description;
  protocol::GpuLaunch header{};
  uint64_t *const size = range.local_size, *const count = range.group_count, *const first = header.first_group;
  if (facts.local_size[0] != 0) {
    std::ranges::copy(protocol::gpu_group_size(facts, launch.kernel.observes_groups, width_), size);
    for (size_t d = 0; d < 3; ++d) count[d] = (range.global_size[d] - 1) / size[d] + 1;
  }
  std::memcpy(header.launch, &range, sizeof header.launch);
  const uint32_t threads = protocol::gpu_block_threads(size[0] * size[1] * size[2], width_, lanes_);
  Extent most = kLargestGrid;
  if (const uint64_t group_bytes = private_bytes_ * threads) {
    most = {std::clamp<uint64_t>(kPrivateMemoryBytes / group_bytes, 1, count[0]), 1, 1};
    const auto memory = std::make_shared<Allocation>(card_.memory, most[0] * group_bytes);
    header.private_memory = memory->address();
    bound.resources.push_back(memory);
  }
  const auto grid = [&](size_t d) { return static_cast<unsigned>(std::min(count[d] - first[d], most[d])); };
  void* parameters[] = {&header, bound.arguments.data()};
  for (first[2] = 0; first[2] < count[2]; first[2] += most[2])
    for (first[1] = 0; first[1] < count[1]; first[1] += most[1])
      for (first[0] = 0; first[0] < count[0]; first[0] += most[0]) {
        const Result result = driver().launch(function_, grid(0), grid(1), grid(2), threads, 1, 1, shared_bytes(launch),
                                              stream, parameters, nullptr);
        if (result != Result::kSuccess) Session::check(result, format("launch kernel '{}'", launch.kernel.name));
      }
}

}  // namespace heddle::cuda

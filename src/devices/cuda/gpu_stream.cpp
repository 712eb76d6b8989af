#include "devices/cuda/gpu_stream.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "devices/cuda/gpu_kernel.h"
#include "devices/cuda/timeline.h"
#include "protocol/printf_format.h"
#include "runtime/commands/transfer.h"

namespace heddle::cuda {
namespace {

/// The host may touch a mapped buffer at any time between commands, as it can on the CPU device.
bool is_mapped(const Memory* memory) { return memory && memory->storage().mappings > 0; }

/// Holds what a kernel prints.
class PrintfBuffer {
 public:
  explicit PrintfBuffer(Device& device)
      : device_(device), capacity_(device.properties().printf_buffer), address_(device.allocate(kHeader + capacity_)) {}
  PrintfBuffer(const PrintfBuffer&) = delete;
  ~PrintfBuffer() { device_.free(address_); }

  void* prepare() const {
    const protocol::PrintfHeader header{0, capacity_};
    device_.upload(address_, &header, kHeader);
    return reinterpret_cast<void*>(address_);
  }

  void print() const {
    protocol::PrintfHeader header{};
    device_.download(&header, address_, kHeader);
    std::string records(std::min(header.used, capacity_), '\0');
    if (records.empty()) return;
    device_.download(records.data(), address_ + kHeader, records.size());
    const std::string text = protocol::format_printf_records(records);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

 private:
  static constexpr uint64_t kHeader = sizeof(protocol::PrintfHeader);
  Device& device_;
  const uint32_t capacity_;
  const uint64_t address_;
};

/// Work between buffers goes into the stream at once. Work that touches the host's memory or prints is not pipelined:
/// it starts when its turn has come, and has ended when it returns.
class GpuStream final : public Stream {
 public:
  GpuStream(Device& device, Session& session)
      : device_(device), timeline_(std::make_shared<Timeline>(session)), session_(session) {}

  bool is_pipelined() const override { return true; }
  bool attend(Command& command) override { return timeline_->attend(command); }

  void launch(const KernelLaunch& launch, Command& command) override {
    in_order(command, [&] {
      if (launch.range.items() == 0) return issue_nothing(command);
      std::vector<Memory*> mapped;
      for (const KernelLaunch::Binding& binding : launch.bindings)
        if (is_mapped(binding.memory.get())) mapped.push_back(binding.memory.get());
      if (!mapped.empty()) drain();
      for (const Memory* memory : mapped) memory->acquire(nullptr, Access::Write);

      SmallVector<char, 256> block;
      block.resize(launch.arguments.size() + 8);
      launch.bind(device_, block.data());
      protocol::Launch description = launch.describe(device_);
      std::optional<PrintfBuffer> output;
      if (launch.kernel.uses_printf) description.printf_buffer = output.emplace(device_).prepare();
      const auto& kernel = static_cast<const GpuKernel&>(*launch.variant);
      timeline_->issue(command, launch.kernel.name,
                       [&] { kernel.start(launch, description, block.data(), timeline_->stream()); });

      if (output || !mapped.empty()) drain();
      if (output) output->print();
      for (const Memory* memory : mapped) memory->acquire(nullptr, Access::Write);
    });
  }

  void copy(const Copy& copy, Command& command) override {
    if (!copy.is_streamed()) return transfer(copy, command);
    in_order(command, [&] {
      if (is_mapped(copy.from.memory.get()) || is_mapped(copy.to.memory.get())) {
        drain();
        copy.run_on_host(command.compute_units());
        return issue_nothing(command);
      }
      const uint64_t from = copy.from.acquire(&device_, copy.region, false),
                     to = copy.to.acquire(&device_, copy.region, true);
      timeline_->issue(command, {}, [&] { copy_box(copy, to, from); });
    });
  }

  void fill(const Fill& fill, Command& command) override {
    in_order(command, [&] {
      if (is_mapped(fill.to.memory.get()) || !fill.to.memory) {
        drain();
        fill.run_on_host(command.compute_units());
        return issue_nothing(command);
      }
      const uint64_t to = fill.to.acquire(&device_, fill.region, true);
      timeline_->issue(command, {}, [&] { fill_box(fill, to); });
    });
  }

 private:
  /// Even a command that fails must not end before those that went into the stream earlier.
  template <class Body>
  void in_order(Command& command, const Body& body) {
    try {
      body();
    } catch (...) {
      command.fail(Error::current());
      issue_nothing(command);
    }
  }

  void issue_nothing(Command& command) {
    timeline_->issue(command, {}, [] {});
  }

  void drain() {
    const Session::Scope scope(session_);
    session_.wait(timeline_->stream());
  }

  /// A read or a write.
  void transfer(const Copy& copy, Command& command) {
    if (timeline_->holds(command)) drain();
    const bool reading = static_cast<bool>(copy.from.memory);
    const Location& side = reading ? copy.from : copy.to;
    const Memory* memory = side.memory.get();
    if (!memory || is_mapped(memory) || memory->storage().is_only_on_host() ||
        (reading && memory->storage().is_current(nullptr, memory->offset() + side.offset, side.span(copy.region))))
      return copy.run_on_host(command.compute_units());
    const uint64_t from = copy.from.acquire(&device_, copy.region, false),
                   to = copy.to.acquire(&device_, copy.region, true);
    if (!copy.from.is_dense(copy.region) || !copy.to.is_dense(copy.region)) {
      const Session::Scope scope(session_);
      copy_box(copy, to, from);
      session_.wait(timeline_->stream());
    } else if (reading) {
      device_.download(reinterpret_cast<void*>(to), from, copy.bytes_moved());
    } else {
      device_.upload(to, reinterpret_cast<const void*>(from), copy.bytes_moved());
    }
  }

  void copy_rows(uint64_t to, uint64_t to_pitch, uint64_t from, uint64_t from_pitch, uint64_t bytes, uint64_t rows) {
    if (rows > 1 && std::max(to_pitch, from_pitch) <= INT32_MAX) {
      const Copy2d rectangle{{.address = from, .pitch = from_pitch}, {.address = to, .pitch = to_pitch}, bytes, rows};
      return session_.check(driver().copy_2d(&rectangle, timeline_->stream()), "copy memory");
    }
    for (uint64_t row = 0; row < rows; ++row)
      session_.check(driver().copy(to + row * to_pitch, from + row * from_pitch, bytes, timeline_->stream()),
                     "copy memory");
  }

  void copy_box(const Copy& copy, uint64_t to, uint64_t from) {
    const Extent& region = copy.region;
    if (copy.from.is_dense(region) && copy.to.is_dense(region)) return copy_rows(to, 0, from, 0, copy.bytes_moved(), 1);
    if (region[1] == 1) return copy_rows(to, copy.to.slice_pitch, from, copy.from.slice_pitch, region[0], region[2]);
    for (uint64_t z = 0; z < region[2]; ++z)
      copy_rows(to + z * copy.to.slice_pitch, copy.to.row_pitch, from + z * copy.from.slice_pitch, copy.from.row_pitch,
                region[0], region[1]);
  }

  /// CUDA fills only with words. A longer pattern is written once, and then what is done is doubled.
  void fill_row(const Fill& fill, uint64_t to, uint64_t bytes) {
    const char* pattern = fill.pattern.data();
    const auto repeats_every = [&](size_t period) {
      return std::memcmp(pattern, pattern + period, fill.pattern.size() - period) == 0;
    };
    const auto word = [&](size_t at) {
      uint32_t value = 0;
      std::memcpy(&value, pattern + at, sizeof value);
      return value;
    };
    const StreamHandle stream = timeline_->stream();
    if (repeats_every(1)) return session_.check(driver().fill_bytes(to, pattern[0], bytes, stream), "fill memory");
    const bool in_words = (to | bytes) % 4 == 0;
    if (in_words && repeats_every(4))
      return session_.check(driver().fill_words(to, word(0), bytes / 4, stream), "fill memory");
    for (size_t at = 0; at < fill.pattern_size; at += in_words ? 4 : 1)
      session_.check(in_words ? driver().fill_words(to + at, word(at), 1, stream)
                              : driver().fill_bytes(to + at, pattern[at], 1, stream),
                     "fill memory");
    for (uint64_t done = fill.pattern_size; done < bytes; done *= 2)
      copy_rows(to + done, 0, to, 0, std::min(done, bytes - done), 1);
  }

  void fill_box(const Fill& fill, uint64_t to) {
    const auto [bytes, rows, slices] = fill.region;
    if (fill.to.is_dense(fill.region)) return fill_row(fill, to, fill.bytes_moved());
    const uint64_t pitch = fill.to.row_pitch;
    fill_row(fill, to, bytes);
    for (uint64_t done = 1; done < rows; done *= 2)
      copy_rows(to + done * pitch, pitch, to, pitch, bytes, std::min(done, rows - done));
    for (uint64_t z = 1; z < slices; ++z) copy_rows(to + z * fill.to.slice_pitch, pitch, to, pitch, bytes, rows);
  }

  Device& device_;
  const std::shared_ptr<Timeline> timeline_;
  Session& session_;
};

}  // namespace

std::unique_ptr<Stream> create_gpu_stream(Device& device, Session& session) {
  return std::make_unique<GpuStream>(device, session);
}

}  // namespace heddle::cuda

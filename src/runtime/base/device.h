#pragma once
#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "protocol/features.h"
#include "protocol/launch_class.h"
#include "protocol/module.h"
#include "runtime/base/gl_import.h"
#include "runtime/base/object.h"

namespace heddle {

class Command;
class Copy;
class Fill;
class KernelLaunch;
class Recording;
class Tally;
struct Range;

using Extent = std::array<uint64_t, 3>;

/// The answers to device queries that differ between devices.
struct DeviceProperties {
  protocol::Features features;
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  std::string name;
  std::string vendor;
  cl_uint vendor_id = 0;
  std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{};
  std::string target;                     ///< Request::target.
  std::vector<std::string> cpu_features;  ///< Request::cpu_features.
  std::string fingerprint;                ///< Whatever else machine code depends on, for cache keys.

  cl_uint compute_units = 1;
  std::function<cl_uint()> clock_megahertz;  ///< Slow to find out, and seldom asked for.
  cl_uint vector_bytes = 4;
  uint64_t max_group_size = 1;
  Extent max_group_sizes{1, 1, 1};
  uint32_t sub_group_size = 1;
  bool narrows_sub_groups = false;  ///< See KernelInfo::sub_group_size().
  uint32_t preferred_group_multiple = 1;

  /// False if the device has memory of its own, and implements allocate() and the rest.
  bool uses_host_memory = true;
  bool shares_memory = false;  ///< That memory is the host's, under other addresses. See Device::share().
  uint64_t global_memory = 0;
  uint64_t max_allocation = 0;
  uint64_t max_constant_buffer = 0;
  uint64_t local_memory = 0;
  uint64_t cache_bytes = 0;
  cl_uint cache_line = 64;
  uint64_t printf_buffer = uint64_t{4} << 20;
  cl_device_svm_capabilities svm = 0;
  bool flushes_floats = false, flushes_doubles = false;  ///< Subnormal ones, to zero.
  bool error_correction = false;
  bool has_dedicated_local_memory = false;
  bool runs_native_kernels = false;
  /// A launch may be enqueued before its code exists, since the code will not turn out to need too much.
  bool waits_for_code_in_queue = false;
  /// The answers, in words, to the queries of extensions that only this kind of device has.
  std::map<cl_device_info, std::vector<cl_uint>> own_queries;
};

/// One variant of a kernel, ready to launch. A device adds what it needs.
class LoadedKernel : public Counted {
 public:
  /// True if this launch is likely to be over before a sleeping thread could wake.
  virtual bool is_tiny(const Range& /*range*/) const { return false; }
  /// What running this range costs, in thousandths of a compilation. Unless known, better code is worth waiting for.
  virtual uint64_t relative_cost(const Range& /*range*/) const { return UINT32_MAX; }
  /// False if code for `facts`, which this variant serves, would be no faster.
  virtual bool could_gain_from(const protocol::LaunchClass& /*facts*/) const { return true; }
  /// How many rival plans it holds. See Rehearsal::plan.
  virtual uint32_t plans() const { return 1; }

  bool is_draft() const { return draft_limit.items != 0; }

  protocol::LaunchClass launch_class;
  protocol::DraftLimit draft_limit;                ///< See KernelCode::draft_limit.
  mutable std::atomic<uint64_t> launches_seen{0};  ///< By `--verify`.
  std::shared_ptr<Tally> tally;                    ///< For `--profile`.
};

/// A queue's share of its device. Each function throws Error, or has finished the work when it returns, or has called
/// Command::begin_async() and will see to end_async(). Calls for an out-of-order queue may come from several threads.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void launch(const KernelLaunch& launch, Command& command) = 0;
  virtual void copy(const Copy& copy, Command& command) = 0;
  virtual void fill(const Fill& fill, Command& command) = 0;

  /// Runs all of a command buffer at once, or returns false to be given its steps one by one.
  virtual bool replay(const Recording& /*recording*/, Command& /*command*/) { return false; }

  /// True if the functions above return quickly and the device keeps commands in order. For a streamed operation they
  /// are then called on the enqueueing thread where possible, and as soon as the commands before it have gone to the
  /// same device. The stream must run and end it after those of its in-order queue, and after Command::awaited().
  virtual bool is_pipelined() const { return false; }
  /// For a pipelined command with nothing to do, which must still end in its turn.
  virtual void pass(Command& /*command*/) {}
  /// A host thread is about to sleep until `command`, of this stream, ends. The stream may poll the device instead.
  /// True if that may have ended some command.
  virtual bool attend(Command& /*command*/) { return false; }
};

class Device : public Object {
 public:
  using ApiHandle = cl_device_id;
  static constexpr Kind kKind = Kind::Device;

  explicit Device(DeviceProperties properties) : Object(kKind), properties_(std::move(properties)) {}

  const DeviceProperties& properties() const { return properties_; }
  bool has_extension(std::string_view name) const;
  bool has_language_feature(std::string_view name) const;

  virtual std::unique_ptr<Stream> create_stream() = 0;

  /// Sets the group shape: `range.local` is zeros if the application gave none. The device may replace a given
  /// shape if the kernel does not observe groups.
  virtual void shape_groups(const protocol::KernelInfo& kernel, uint64_t max_group_size, Range& range) const = 0;
  /// States the facts that the machine code for this launch may rely on. `facts` arrives as the general variant's.
  virtual void classify(const KernelLaunch& launch, protocol::LaunchClass& facts) const = 0;
  /// `file`, if not empty, is a checked file that starts with code.image. Throws Error.
  virtual std::unique_ptr<LoadedKernel> load(const protocol::KernelInfo& kernel, const protocol::KernelCode& code,
                                             const std::string& file) = 0;
  /// With the variant chosen, may pick a better one, or a group shape that suits it and fits its launch class.
  virtual void refine(KernelLaunch& /*launch*/) const {}
  /// Throws Error if the launch, whose variant is chosen, needs more than the device has.
  virtual void check_resources(const KernelLaunch& /*launch*/) const {}
  /// Whether code in a program binary, made for `target`, runs here.
  virtual bool runs_target(std::string_view target) const { return target == properties_.target; }
  /// CL_KERNEL_WORK_GROUP_SIZE. `general` compiles the general variant, for a device that must see machine code.
  virtual uint64_t max_group_size(const protocol::KernelInfo& kernel,
                                  const std::function<const LoadedKernel&()>& general) const = 0;

  /// For a device with memory of its own. They throw Error. A transfer has ended when it returns.
  virtual uint64_t allocate(uint64_t size);
  virtual void free(uint64_t /*address*/) noexcept {}
  virtual void upload(uint64_t /*address*/, const void* /*host*/, uint64_t /*size*/) {}
  virtual void download(void* /*host*/, uint64_t /*address*/, uint64_t /*size*/) {}

  struct SharedBytes {
    char* host = nullptr;
    uint64_t address = 0;  ///< For free(). 0 if the device needs a copy of its own after all.
  };
  /// Lets a device that shares memory reach the bytes at `host`, or new ones if that is NULL.
  virtual SharedBytes share(void* /*host*/, uint64_t /*size*/) noexcept { return {}; }

  /// Shared virtual memory: the host and the device reach it by one address. NULL if there is no room.
  virtual void* allocate_shared(uint64_t /*size*/, uint64_t /*alignment*/) { return nullptr; }
  virtual void free_shared(void* /*memory*/) noexcept {}

  /// For a device with memory of its own, with a GL context current. NULL if the bytes must go through the host.
  virtual std::unique_ptr<GlImport> import_gl(const GlObjectName& /*object*/) { return nullptr; }
  virtual bool draws_current_gl_context() const { return false; }

  virtual bool can_partition() const { return false; }
  Ref<Device> create_sub_device(cl_uint compute_units, std::vector<cl_device_partition_property> partition);
  Device* parent() const { return parent_.get(); }
  const std::vector<cl_device_partition_property>& partition() const { return partition_; }

 protected:
  /// Another device on the same hardware, if can_partition().
  virtual Ref<Device> clone(DeviceProperties /*properties*/) const { return nullptr; }

 private:
  const DeviceProperties properties_;
  Ref<Device> parent_;
  std::vector<cl_device_partition_property> partition_;
};

}  // namespace heddle

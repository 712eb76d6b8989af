#pragma once
#include <deque>
#include <mutex>
#include <unordered_map>

#include "protocol/device_enqueue.h"
#include "runtime/programs/launch.h"

namespace heddle::cpu {

/// What one launch from the host, and its descendants, enqueue on the device. The commands run one at a time, after
/// the kernel that enqueued them has ended, which satisfies every enqueue flag.
class DeviceCommands {
 public:
  DeviceCommands(const KernelLaunch& root, Device& device);

  /// Lets the kernel that is about to run make requests.
  void attach(protocol::Launch& description);

  /// Call when the root's own work-items have ended. Throws Error if a command fails or can never start.
  void drain(const std::function<void(const KernelLaunch&)>& run);

 private:
  /// A command, or a user event.
  struct Node {
    Ref<KernelLaunch> launch;  ///< NULL unless it is a kernel that has yet to run.
    std::vector<char> block;
    std::shared_ptr<Node> parent;
    std::vector<std::shared_ptr<Node>> waiters;
    std::vector<uint64_t*> profiles;  ///< Where its times go.
    uint64_t blockers = 0;
    uint64_t unfinished = 1;  ///< Itself, and its children.
    uint64_t references = 0;  ///< The kernels' own count.
    bool is_user_event = false;
    bool failed = false;
    uint64_t started = 0;
    uint64_t ended = 0;
    uint64_t completed = 0;

    void write_profiles();
  };
  using NodePointer = std::shared_ptr<Node>;

  int64_t answer(const protocol::DeviceRequest& request);
  int64_t answer_about_event(const protocol::DeviceRequest& request);
  int64_t answer_about_kernel(const protocol::DeviceRequest& request) const;
  NodePointer make_kernel(const protocol::DeviceRequest& request) const;
  void enqueue(const protocol::DeviceRequest& request, const NodePointer& node);
  const protocol::KernelInfo& find_kernel(const protocol::DeviceRequest& request) const;

  // These need the lock, unless no kernel is running.
  uint64_t add_event(const NodePointer& node);
  void finish(NodePointer node);

  const KernelLaunch& root_;
  Device& device_;

  std::mutex mutex_;  ///< Guards what follows, and every node.
  NodePointer running_ = std::make_shared<Node>();
  std::deque<NodePointer> ready_;
  std::unordered_map<uint64_t, NodePointer> events_;
  uintptr_t last_event_ = 0;
  uint64_t waiting_bytes_ = 0;
};

}  // namespace heddle::cpu

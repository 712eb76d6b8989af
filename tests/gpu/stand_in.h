#pragma once
#include <atomic>

/// The state of the stand-in for NVIDIA's driver, which a test shares by linking with it.
struct StandIn {
  std::atomic<bool> is_holding{false};  ///< While it is set, kernels named `held` do not end.
  std::atomic<int> running{0};          ///< Kernels.
  std::atomic<int> launches{0};         ///< Calls of cuLaunchKernel, captured or not.
  std::atomic<int> graph_launches{0};
  std::atomic<int> frees{0};
  std::atomic<int> textures{0};
  std::atomic<bool> compiles_slowly{false};
  std::atomic<int> compiling{0};  ///< Slowly.
};
extern "C" [[gnu::visibility("default")]] StandIn stand_in;

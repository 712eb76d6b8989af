#include "support/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <vector>

namespace heddle {
namespace {

struct State {
  std::mutex mutex;
  std::vector<int> descriptors;
  std::atomic<unsigned> generation{0};

  State() {
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); }, [] { get().start_child(); });
  }

  static State& get() {
    static auto* state = new State;
    return *state;
  }

  void start_child() {
    for (const int descriptor : descriptors) close(descriptor);
    descriptors.clear();
    ++generation;
    mutex.unlock();
  }
};

}  // namespace

std::unique_lock<std::mutex> hold_off_fork() { return std::unique_lock(State::get().mutex); }

unsigned fork_generation() { return State::get().generation; }

ClosedOnFork::ClosedOnFork(int descriptor) : descriptor_(descriptor) {
  const auto lock = hold_off_fork();
  State::get().descriptors.push_back(descriptor);
}

ClosedOnFork::~ClosedOnFork() {
  const auto lock = hold_off_fork();
  std::erase(State::get().descriptors, descriptor_);
}

}  // namespace heddle

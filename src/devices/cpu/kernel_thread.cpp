#include "devices/cpu/kernel_thread.h"

#include <sys/mman.h>

#include <csignal>

#include "devices/cpu/machine.h"
#include "runtime/error.h"
#include "runtime/host_memory.h"
#include "support/per_thread.h"
#include "support/settings.h"

namespace heddle::cpu {
namespace {

constexpr size_t kSignalStackBytes = size_t{256} << 10;
constexpr size_t kGuardBytes = size_t{16} << 20;  // Address space only. A large frame must not step over it.
constexpr size_t kStackBytes = size_t{16} << 20;
constexpr size_t kAllStackBytes = kSignalStackBytes + kGuardBytes + kStackBytes;
constexpr size_t kArenaUnit = size_t{1} << 20;
constexpr size_t kLargestKeptArena = size_t{64} << 20;

constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
struct sigaction replaced[NSIG];

struct Running {
  void* caller_stack = nullptr;  ///< Not NULL while this thread is in a kernel.
  Fault fault;
};
// The handler reads it on any thread, where the other TLS models might allocate.
[[gnu::tls_model("initial-exec")]] thread_local Running* running = nullptr;

void pass_on(int number, siginfo_t* info, void* context) {
  const struct sigaction action = replaced[number];
  const bool sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A fault comes again when its instruction does, and a core dump then shows the true place.
    signal(number, SIG_DFL);
    if (sent || number == SIGTRAP) raise(number);
    return;
  }
  if (action.sa_flags & SA_RESETHAND) replaced[number].sa_handler = SIG_DFL;
  sigset_t mask = action.sa_mask;
  if (!(action.sa_flags & SA_NODEFER)) sigaddset(&mask, number);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  action.sa_flags& SA_SIGINFO ? action.sa_sigaction(number, info, context) : action.sa_handler(number);
}

void on_fault(int number, siginfo_t* info, void* context) {
  if (!running || !running->caller_stack || info->si_code <= 0) return pass_on(number, info, context);
  running->fault = {number, reinterpret_cast<uint64_t>(info->si_addr)};
  abandon_call(context, running->caller_stack);
}

bool install_handlers() {
  if (!settings::kCatchFaults.enabled()) return false;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (const int number : kFaultSignals) {
    sigaction(number, nullptr, &replaced[number]);
    sigaction(number, &action, nullptr);
  }
  return true;
}

char* reserve(size_t size, int protection) {
  void* memory = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_RESOURCES, "the host has no room for {} bytes of private memory", size);
  return static_cast<char*>(memory);
}

}  // namespace

KernelThread& KernelThread::get() { return per_thread<KernelThread>(); }

KernelThread::KernelThread() : stacks_(reserve(kAllStackBytes, PROT_READ | PROT_WRITE)) {
  mprotect(stacks_ + kSignalStackBytes, kGuardBytes, PROT_NONE);
  static const bool catching = install_handlers();
  stack_t existing{};
  if (catching && sigaltstack(nullptr, &existing) == 0 && (existing.ss_flags & SS_DISABLE)) {
    const stack_t own{.ss_sp = stacks_, .ss_size = kSignalStackBytes};
    sigaltstack(&own, nullptr);
  }
}

KernelThread::~KernelThread() {
  stack_t existing{};
  if (sigaltstack(nullptr, &existing) == 0 && existing.ss_sp == stacks_) {
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
  }
  munmap(stacks_, kAllStackBytes);
  if (arena_) munmap(arena_, arena_size_ + kArenaUnit);
}

char* KernelThread::arena(size_t size) {
  if (arena_ && size <= arena_size_) return arena_;
  // The closed end turns an overrun into a fault, not into damage to whatever lies next.
  size = (size + HostMemory::kSlack + kArenaUnit) / kArenaUnit * kArenaUnit;
  char* larger = reserve(size + kArenaUnit, PROT_READ | PROT_WRITE);
  mprotect(larger + size, kArenaUnit, PROT_NONE);
  if (arena_) munmap(arena_, arena_size_ + kArenaUnit);
  arena_size_ = size;
  return arena_ = larger;
}

void KernelThread::trim() {
  if (arena_size_ > kLargestKeptArena)
    munmap(std::exchange(arena_, nullptr), std::exchange(arena_size_, 0) + kArenaUnit);
}

std::optional<Fault> KernelThread::call(protocol::EntryPoint entry, const protocol::Launch& launch,
                                        const void* arguments, uint64_t first, uint64_t end, void* local,
                                        void* scratch) {
  const auto word = [](const void* pointer) { return reinterpret_cast<uint64_t>(pointer); };
  const uint64_t words[] = {word(&launch), word(arguments), first, end, word(local), word(scratch)};
  Running state;
  running = &state;
  const DefaultFloatModes modes;
  const bool abandoned = heddle_call_on_stack(words, entry, stacks_ + kAllStackBytes, &state.caller_stack);
  running = nullptr;
  if (!abandoned) return std::nullopt;
  state.fault.overflowed_stack = state.fault.address - word(stacks_ + kSignalStackBytes) < kGuardBytes;
  return state.fault;
}

}  // namespace heddle::cpu

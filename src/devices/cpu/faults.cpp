#include "devices/cpu/faults.h"

#include <algorithm>
#include <csignal>
#include <mutex>

#include "devices/cpu/machine.h"
#include "runtime/host/threads.h"
#include "support/settings.h"
#include "support/sync.h"

namespace heddle::cpu {
namespace {

// A handler that displaces ours may pass signals back to it. So each time that we step in front, it is with another
// function, which remembers its own predecessor, and the chain never closes into a loop.
constexpr size_t kLayers = 4;
struct sigaction replaced[kLayers][SIGSYS];
size_t layers_used[SIGSYS];
SpinLock installing;

// The handler reads it on any thread, where the other TLS models might allocate.
[[gnu::tls_model("initial-exec")]] thread_local FaultScope* scope = nullptr;

void pass_on(struct sigaction& predecessor, int number, siginfo_t* info, void* context) {
  const struct sigaction action = predecessor;
  const bool sent = info && info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A fault comes again when its instruction does, and a core dump then shows the true place.
    signal(number, SIG_DFL);
    if (sent || number == SIGTRAP) raise(number);
    return;
  }
  if (action.sa_flags & SA_RESETHAND) predecessor.sa_handler = SIG_DFL;
  sigset_t mask = action.sa_mask;
  if (!(action.sa_flags & SA_NODEFER)) sigaddset(&mask, number);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  if (action.sa_flags & SA_SIGINFO) return action.sa_sigaction(number, info, context);
  action.sa_handler(number);
}

bool host_may_open(const struct sigaction& handler, uint64_t address) {
  constexpr unsigned kMostRepeats = 100;  // A collector may protect the page again before the access is retried.
  const auto reaches = [&](const KernelLaunch::Binding& binding) {
    return binding.end == 0 || (address >= binding.begin && address < binding.end);
  };
  return handler.sa_handler != SIG_DFL && handler.sa_handler != SIG_IGN && scope->repeats < kMostRepeats &&
         std::any_of(scope->launch.bindings.begin(), scope->launch.bindings.end(), reaches);
}

template <size_t Layer>
void on_fault(int number, siginfo_t* info, void* context) {
  if (!scope || !scope->caller_stack || !info || info->si_code <= 0)
    return pass_on(replaced[Layer][number], number, info, context);
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  scope->repeats = scope->fault.address == address ? scope->repeats + 1 : 0;
  scope->fault = {number, address};
  if (number == SIGSEGV && info->si_code == SEGV_ACCERR && host_may_open(replaced[Layer][number], address))
    return pass_on(replaced[Layer][number], number, info, context);
  abandon_call(context, scope->caller_stack);
}

constexpr void (*kHandlers[kLayers])(int, siginfo_t*, void*) = {on_fault<0>, on_fault<1>, on_fault<2>, on_fault<3>};

}  // namespace

void catch_faults() {
  if (!settings::kCatchFaults.enabled()) return;
  const std::lock_guard lock(installing);
  for (const int number : kFaultSignals) {
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (layers_used[number] == kLayers || std::ranges::count(kHandlers, current.sa_sigaction) > 0) continue;
    const size_t layer = layers_used[number]++;
    replaced[layer][number] = current;
    struct sigaction action{};
    action.sa_sigaction = kHandlers[layer];
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

FaultScope::FaultScope(const KernelLaunch& launch) : launch(launch) { scope = this; }

FaultScope::~FaultScope() { scope = nullptr; }

}  // namespace heddle::cpu

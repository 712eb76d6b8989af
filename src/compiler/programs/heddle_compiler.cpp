// The compiler process: answers the driver's requests, and turns its own crash into a build log.
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "compiler/compile.h"
#include "protocol/channel.h"
#include "protocol/codec.h"
#include "support/settings.h"

namespace {
using namespace heddle::protocol;

constexpr unsigned kStackBytes = 64 << 20;

// Encoded beforehand: a signal handler, or a process out of memory, cannot allocate.
std::string crashed, exhausted, overran;

std::string last_words(const std::string& reason) {
  Response response{Status::Failed, "error: " + reason + "\n"};
  response.cacheable = false;
  return encode(response);
}

[[noreturn]] void give_up(const std::string& response) {
  // Refusing input first makes the driver's next request fail at once, so that it starts a new compiler.
  shutdown(kCompilerSocket, SHUT_RD);
  send_message(kCompilerSocket, response);
  _exit(1);
}

void limit_memory() {
  const rlim_t mebibytes = std::max<rlim_t>(heddle::settings::kCompilerMemory.number(), 1);
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(limit.rlim_max, mebibytes << 20);
  setrlimit(RLIMIT_DATA, &limit);
  exhausted = last_words("the build needs more than " + std::to_string(mebibytes) +
                         " MiB of memory; HEDDLE_COMPILER_MEMORY raises the limit");
  std::set_new_handler([] { give_up(exhausted); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { give_up(exhausted); });
  // Heaps grow in large steps: page faults and system calls are a good part of a small build.
  mallopt(M_TOP_PAD, 8 << 20);
}

void catch_crashes() {
  crashed = last_words("the compiler crashed; the source may be nested too deeply, or this is a bug in Heddle");
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) { give_up(last_words(reason)); });
  static char stack[1 << 16];
  const stack_t alternate{stack, 0, sizeof stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_handler = [](int) { give_up(crashed); };
  action.sa_flags = SA_ONSTACK;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void limit_time(uint32_t seconds) {
  overran = last_words("compiling took more than " + std::to_string(seconds) +
                       " s; HEDDLE_COMPILER_SECONDS raises the limit");
  std::signal(SIGPROF, [](int) { give_up(overran); });
  const itimerval timer{.it_value = {.tv_sec = static_cast<time_t>(seconds)}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

[[noreturn]] void serve() {
  catch_crashes();
  send(kCompilerSocket, "", 1, MSG_NOSIGNAL);
  pollfd socket{kCompilerSocket, POLLIN, 0};
  while (poll(&socket, 1, kIdleSeconds * 1000) != 0) {
    const auto message = receive_message(kCompilerSocket);
    if (!message) break;
    const auto request = decode<Request>(*message);
    if (!request) give_up(last_words("heddle-compiler could not read the driver's request"));
    limit_time(request->seconds);
    heddle::compiler::answer(*request, [](const Response& response) {
      limit_time(0);
      if (!send_message(kCompilerSocket, encode(response))) _exit(0);
    });
  }
  _exit(0);
}

/// Nobody wants the answer once the driver's process has ended, however long it would still take.
void wait_for_hang_up() {
  pollfd socket{kCompilerSocket, 0, 0};
  while (poll(&socket, 1, -1) < 0) continue;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != "--serve") {
    std::fputs("heddle-compiler " HEDDLE_VERSION
               " is started by the driver. To compile a file, use 'heddle compile'.\n",
               stderr);
    return 2;
  }
  limit_memory();
  llvm::thread(std::optional<unsigned>(kStackBytes), serve).detach();
  wait_for_hang_up();
  _exit(0);
}

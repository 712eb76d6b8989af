// Being a guest in someone else's process: exit, fork, signals, the host's settings and the disk cache.
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <clocale>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#include "harness.h"

namespace {

// Leaves 2000 launches in flight, on a device that is never released.
void start_churn(cl_uint rounds, bool gated = false) {
  Device& device = *new Device;
  Kernel kernel = device.compile(churn_source);
  Buffer data = device.buffer(Words(4096, 1));
  set_args(kernel, data, cl_uint(1));
  device.run(kernel, 4096);
  if (gated) marker(device.queue, {*new Event(device.user_event())});
  set_args(kernel, data, rounds);
  for (int i = 0; i < 2000; ++i) launch(device.queue, kernel, 4096);
  CL(clFlush(device.queue));
}

// Forks while launches are in flight. The parent must get their results and still be able to build.
void fork_while_busy(const std::function<void()>& in_fork) {
  Device device;
  Kernel kernel = device.compile(churn_source);
  Buffer data = device.buffer(Words(64, 1));
  set_args(kernel, data, cl_uint(100000));
  for (cl_uint i = 0; i < 5; ++i) {
    launch(device.queue, kernel, 64);
    CL(clFlush(device.queue));
    std::string failure = Child(in_fork).wait(5);
    REQUIRE(failure.empty(), "the forked process: %s", failure.c_str());
    device.expect_ramp(device.compile(ramp_source(std::to_string(i))), i);
  }
  expect_equal(device.read(data), Words(64, churned(1, 500000)));
}

void build_several(cl_uint first = 0) {
  Device device;
  for (cl_uint i = first; i < first + 3; ++i) device.expect_ramp(device.compile(ramp_source(std::to_string(i))), i);
}

sigjmp_buf recovery;

void install_host_handlers() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* info, void*) {
    siglongjmp(recovery, info->si_signo == number ? number : -1);
  };
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGTERM, SIGUSR1}) sigaction(number, &action, nullptr);
}

void touch_page(int protection, int flags, int file) {
  *static_cast<volatile char*>(mmap(nullptr, 1, protection, flags, file, 0));
}
void segmentation_fault() { touch_page(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1); }

void expect_host_handlers() {
  auto expect = [](int number, const std::function<void()>& cause) {
    step(format("the host's signal %d", number));
    int caught = sigsetjmp(recovery, 1);
    if (caught == 0) cause();
    REQUIRE(caught == number, "the host's handler missed signal %d (%s)", number, strsignal(number));
  };
  expect(SIGSEGV, segmentation_fault);
  expect(SIGBUS, [] { touch_page(PROT_READ, MAP_SHARED, memfd_create("empty", 0)); });
#ifdef __x86_64__
  expect(SIGFPE, [] {
    volatile int zero = 0, seven = 7;
    seven = seven / zero;
  });
  expect(SIGILL, [] { __builtin_trap(); });
#endif
  for (int number : {SIGINT, SIGTERM, SIGUSR1}) expect(number, [=] { raise(number); });
}

// The control bits of the floating-point unit, and those that flush denormals to zero.
#ifdef __x86_64__
constexpr unsigned flush_to_zero = 0x8040;
unsigned float_control() { return __builtin_ia32_stmxcsr() & ~0x3f; }
void set_float_control(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }
#else
constexpr unsigned flush_to_zero = 1 << 24;
unsigned float_control() { return __builtin_aarch64_get_fpcr(); }
void set_float_control(unsigned bits) { __builtin_aarch64_set_fpcr(bits); }
#endif

// One work-item may run on the calling thread; many run on threads that inherited its state.
void expect_default_arithmetic() {
  Device device;
  bool denormals = device.info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
  Kernel kernel = device.compile(R"(
        kernel void k(global float* all) {
            global float* x = all + 4 * get_global_id(0);
            x[0] += 0x1p-30f;
            x[1] *= 0.5f;
            x[2] *= x[2];
            x[3] = 0.7f;
        })");
  step("a kernel that rounds, underflows and overflows");
  for (size_t items : {1, 1, 4096}) {
    Words before, after;  // 1 stays 1, the least normal number is halved, the greatest overflows.
    for (size_t i = 0; i < items; ++i) {
      before.insert(before.end(), {0x3f800000, denormals ? 0x00800000u : 0, 0x7f7fffff, 0});
      after.insert(after.end(), {0x3f800000, denormals ? 0x00400000u : 0, 0x7f800000, 0x3f333333});
    }
    Buffer data = device.buffer(before);
    set_args(kernel, data);
    device.run(kernel, items);
    expect_equal(device.read(data), after);
  }
}

// Makes file permissions count for root too, in this process and in those that it starts.
void obey_permissions() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct none[2] = {};
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  syscall(SYS_capset, &header, none);
}

// A new cache inside the scenario's directory, which is safe to spoil.
std::string new_cache() {
  char name[] = "spoiled-XXXXXX";
  REQUIRE(mkdtemp(name), "cannot test: mkdtemp: %s", strerror(errno));
  use_cache(make_directory(name));
  return make_directory(name);
}

void fill_cache() {
  in_child("filling the cache", [] { build_several(); });
}

// Fills the cache, changes every file in it, and then needs the same programs and new ones.
Case spoiled_cache(const std::string& name, const std::function<void(std::string&)>& spoil) {
  return {name, [=] {
            std::string cache = new_cache();
            fill_cache();
            std::vector<std::string> files = files_under(cache);
            if (files.empty()) note("nothing was cached");
            for (const std::string& path : files) {
              std::string content = read_file(path);
              spoil(content);
              unlink(path.c_str());
              write_file(path, content);
            }
            for (cl_uint first : {0, 1}) in_child("using the cache", [=] { build_several(first); });
          }};
}

}  // namespace

SCENARIO(exit_in_flight, beyond) {
  auto building = [] {
    std::thread([] {
      Device device;
      for (cl_uint i = 0;; ++i) {
        std::string source = ramp_source(std::to_string(i));  // Errors are fine once exit has begun.
        const char* text = source.c_str();
        device.try_build(clCreateProgramWithSource(device.context, 1, &text, nullptr, nullptr));
      }
    }).detach();
  };
  auto used_at_exit = [] {
    static Device* device;  // Registered first, so it runs after any exit handler of the driver.
    atexit([] { expect_equal(device->read(device->buffer({42})), {42}), delete device; });
    device = new Device;
    expect_working();
  };
  run_cases({{"many short kernels", [] { start_churn(100); }},
             {"an endless kernel", [] { start_churn(~0u), pause_for(0.1); }},
             {"an unset user event", [] { start_churn(1, true); }},
             {"a thread that builds", [&] { expect_working(), building(), pause_for(0.3); }},
             {"use in an exit handler", used_at_exit}},
            12);
}

SCENARIO(reload_loader, beyond) {
  std::string program = built_file("reload");
  Child child([&] {
    mark_finished();
    step("the plug-in host");
    execl(program.c_str(), "reload", nullptr);
    fail("cannot test: exec: %s", strerror(errno));
  });
  std::string failure = child.wait(80);
  REQUIRE(failure.empty(), "%s %.200s", failure.c_str(), read_file("log").c_str());
}

SCENARIO(forks, beyond) {
  auto exec = [] {
    mark_finished();
    execlp("true", "true", nullptr);
    fail("cannot test: exec: %s", strerror(errno));
  };
  auto inherited_files = [] {
    size_t count = 0;
    for (const std::string& name : entries_of("/proc/self/fd")) count += fcntl(std::stoi(name), F_GETFD) == 0;
    return count;
  };
  run_cases({{"fork and exec", [&] { fork_while_busy(exec); }},
             {"fork and exit", [] { fork_while_busy([] {}); }},
             {"a fork that outlives the parent",
              [] {
                expect_working();
                if (fork() == 0) pause_for(scaled(30)), _exit(0);  // It holds copies of the driver's descriptors.
                build_several();
              }},
             {"descriptors close on exec",
              [&] {
                size_t before = inherited_files();
                Device device;
                device.expect_ramp(device.compile(ramp_source("1")), 1);
                REQUIRE(inherited_files() == before, "%zu would leak", inherited_files() - before);
              }}},
            20);
}

// Hosts that get in the way of a driver which compiles or links in a child process.
SCENARIO(host_owns_children, beyond) {
  auto reap = [](int) {
    int saved = errno;
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    errno = saved;
  };
  auto wait_for_all = [] {
    expect_working();
    step("waiting until no child is left");
    while (wait(nullptr) > 0) {
    }
    build_several();
  };
  auto close_all = [] {
    expect_working();
    for (int file = 3; file < 1024; ++file) close(file);
    std::vector<int> own(16);  // These take the numbers that the driver had.
    for (int& file : own) file = open("own", O_RDWR | O_CREAT, 0600);
    build_several();
    for (int file : own) REQUIRE(lseek(file, 0, SEEK_END) == 0, "the host's descriptor %d was used or closed", file);
  };
  run_cases({{"SIGCHLD ignored", [] { signal(SIGCHLD, SIG_IGN), build_several(); }},
             {"a handler reaps every child", [&] { signal(SIGCHLD, reap), build_several(); }},
             {"waiting for every child", wait_for_all},
             {"closing every descriptor", close_all}},
            15);
}

SCENARIO(host_signal_handlers, beyond) {
  auto no_handler = [] {
    std::string ending = Child([] { expect_working(), step("the fault"), segmentation_fault(); }).wait(10);
    REQUIRE(ending == format("signal %d (%s) in the fault", SIGSEGV, strsignal(SIGSEGV)),
            "the host should die of its own fault, but: %s", ending.empty() ? "it went on" : ending.c_str());
  };
  auto own_stack = [] {
    static char memory[1 << 17];
    stack_t set{memory, 0, sizeof memory}, found;
    sigaltstack(&set, nullptr);
    expect_working();
    sigaltstack(nullptr, &found);
    REQUIRE(found.ss_sp == memory && found.ss_flags == 0, "it was replaced");
  };
  auto twice = [] {
    for (cl_uint i = 0; i < 2; ++i) step("a kernel"), expect_working(i), expect_host_handlers();
  };
  run_cases({{"installed first", [&] { install_host_handlers(), twice(); }},
             {"installed later", [&] { expect_working(), install_host_handlers(), twice(); }},
             {"no handler", no_handler},
             {"the host's signal stack", own_stack}},
            15);
}

// OpenCL C, "Rounding Modes": kernels round to nearest even. CL_FP_DENORM promises denormals.
SCENARIO(host_float_modes, spec) {
  run_cases(
      {{"rounding up", [] { fesetround(FE_UPWARD), expect_default_arithmetic(); }},
       {"flush to zero", [] { set_float_control(float_control() | flush_to_zero), expect_default_arithmetic(); }}});
}

SCENARIO(host_settings_kept, beyond) {
  auto float_state = [](int rounding, int traps) {
    fesetround(rounding);
    feenableexcept(traps);
    unsigned before = float_control();
    expect_default_arithmetic();
    Device device;
    device.expect_ramp(device.compile(ramp_source("1"), "-cl-denorms-are-zero -cl-fast-relaxed-math"), 1);
    REQUIRE(float_control() == before && fegetround() == rounding, "%#x became %#x", before, float_control());
  };
  auto comma_locale = [] {
    setenv("LOCPATH", built_file("").c_str(), 1);
    setenv("LC_ALL", "comma", 1);
    REQUIRE(setlocale(LC_ALL, "") && format("%.1f", 1.5) == "1,5", "cannot test: no locale with a decimal comma");
    Device device;
    device.expect_ramp(device.compile(ramp_source("(uint)(2.5f * X)"), "-D X=4.5f"), 11);
    Kernel kernel = device.compile(R"(kernel void k(float x) { printf("%.2f %.1v2hlf\n", x, (float2)(x, 2)); })");
    set_args(kernel, 1.5f);
    std::string output = captured_output([&] { device.run(kernel, 1); });
    REQUIRE(format("%.1f", 1.5) == "1,5", "the host's locale was changed");
    REQUIRE(output == "1.50 1.5,2.0\n", "the kernel printed %s", output.c_str());
  };
  run_cases({{"rounding down", [&] { float_state(FE_DOWNWARD, 0); }},
             {"a trap on overflow", [&] { float_state(FE_TONEAREST, FE_OVERFLOW); }},
             {"a decimal comma", comma_locale}});
}

SCENARIO(cache_unwritable, beyond) {
  namespace fs = std::filesystem;
  auto read_only = [](bool warm) {
    auto forbid = [](const fs::path& path) { fs::permissions(path, fs::perms(0222), fs::perm_options::remove); };
    std::string cache = new_cache();
    if (warm) fill_cache();
    for (const fs::path& path : fs::recursive_directory_iterator(cache)) forbid(path);
    forbid(cache);
    obey_permissions();
    REQUIRE(mkdir((cache + "/probe").c_str(), 0700) != 0, "cannot test: the cache is still writable");
    build_several(2);
  };
  auto plain_file = [] {
    std::string cache = new_cache();
    fs::remove(cache);
    write_file(cache, "");
    build_several();
  };
  auto deleted = [] {
    std::string cache = new_cache();
    build_several();
    fs::remove_all(cache);
    build_several(2);
  };
  run_cases({{"read-only and empty", [&] { read_only(false); }},
             {"read-only and warm", [&] { read_only(true); }},
             {"a file in its place", plain_file},
             {"deleted while in use", deleted}},
            20);
}

SCENARIO(cache_damaged, beyond) {
  run_cases({spoiled_cache("emptied", [](std::string& entry) { entry.clear(); }),
             spoiled_cache("cut in half", [](std::string& entry) { entry.resize(entry.size() / 2); }),
             spoiled_cache("bits flipped", [](std::string& entry) {
               for (size_t i = entry.size() / 4; i < entry.size(); i += 61) entry[i] ^= 4;
             })});
}

SCENARIO(cache_shared, beyond) {
  auto at_once = [] {
    std::vector<Child> children;
    for (int i = 0; i < 4; ++i) children.emplace_back([] { build_several(); });
    for (Child& child : children) {
      std::string failure = child.wait();
      REQUIRE(failure.empty(), "%s", failure.c_str());
    }
    in_child("using the cache", [] { build_several(); });
  };
  // Each victim builds new programs until it is killed. Its first build is timed to spread the moments of death.
  auto killed = [] {
    auto& current = *static_cast<std::atomic<cl_uint>*>(shared_memory(sizeof(cl_uint)));
    for (double fraction : {0.1, 0.3, 0.5, 0.7, 0.8, 0.9}) {
      cl_uint first = current;
      double start = now();
      Child victim([&] {
        for (;;) expect_working(++current);
      });
      eventually(20, [&] { return current > first + 1 || !victim.running(); });
      pause_for(fraction * (now() - start));
      REQUIRE(victim.running(), "%s", victim.wait().c_str());
      victim.stop("killed");
      in_child("building the same program", [&] { expect_working(current); });
    }
  };
  run_cases({{"four processes at once", at_once}, {"killed in mid-build", killed}}, 60);
}

// The header keeps its size and its time, so only its content or its place tells the versions apart.
SCENARIO(changed_include, spec) {
  auto save = [](const std::string& path, cl_uint value) {
    timespec fixed[2] = {{1000000000, 0}, {1000000000, 0}};
    write_file(path, format("#define OFFSET %u\n", value));
    utimensat(AT_FDCWD, path.c_str(), fixed, 0);
  };
  auto expect = [](const char* change, cl_uint value) {
    Device device;
    Kernel kernel = device.compile("#include \"outer.h\"\n" + ramp_source("OFFSET"), "-I first -I second");
    Buffer out = device.buffer({0});
    set_args(kernel, out);
    device.run(kernel, 1);
    REQUIRE(device.read(out)[0] == value, "a stale kernel after %s", change);
  };
  for (std::string folder : {".", "other"}) {
    for (const char* inner : {"", "/first", "/second"}) make_directory(folder + inner);
    write_file(folder + "/second/outer.h", "#include <inner.h>\n");
  }
  save("second/inner.h", 1);
  in_child("filling the cache", [&] { expect("no change", 1); });
  save("second/inner.h", 2);
  expect("an edit between two runs", 2);
  save("second/inner.h", 3);
  expect("an edit during a run", 3);
  save("first/inner.h", 4);
  expect("a new header earlier in the search path", 4);
  save("other/second/inner.h", 5);
  REQUIRE(chdir("other") == 0, "cannot test: chdir: %s", strerror(errno));
  expect("a change of working directory", 5);
}

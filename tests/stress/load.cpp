// Heavy but correct use: threads, deep queues, event graphs, object churn and growth of cost.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>

#include "harness.h"

namespace {

// Its result depends on every launch and on their order.
const char* const fold_source = "kernel void k(global uint* x, uint v) { x[0] = x[0] * 31 + v; }";
const char* const count_source = "kernel void k(global uint* x) { atomic_inc(x); }";

void on_threads(cl_uint count, const std::function<void(cl_uint)>& body) {
  std::atomic<cl_uint> ready{0};
  std::vector<std::thread> threads;
  for (cl_uint t = 0; t < count; ++t)
    threads.emplace_back([&, t] {
      for (++ready; ready < count;) pause_for(0.0001);
      body(t);
    });
  for (std::thread& thread : threads) thread.join();
}

void complete(cl_event user_event) { CL(clSetUserEventStatus(user_event, CL_COMPLETE)); }

// Includes finished child processes, since a driver may compile or link in one.
double cpu_seconds() {
  double total = 0;
  for (auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage;
    getrusage(who, &usage);
    for (timeval time : {usage.ru_utime, usage.ru_stime}) total += time.tv_sec + time.tv_usec * 1e-6;
  }
  return total;
}

long resident_bytes() {
  long pages = 0;
  malloc_trim(0);
  sscanf(read_file("/proc/self/statm").c_str(), "%*s %ld", &pages);
  return pages * getpagesize();
}

// After a warm-up, a leak shows in both of two stretches; a pool or table that grows once does not.
void expect_flat(cl_uint rounds, long allowed_bytes_per_round, const std::function<void(cl_uint)>& round) {
  long bytes[3], files[3], threads[3];
  for (cl_uint stretch = 0; stretch < 3; ++stretch) {
    for (cl_uint i = 0; i < rounds; ++i) round(stretch * rounds + i);
    bytes[stretch] = resident_bytes();
    files[stretch] = entries_of("/proc/self/fd").size();
    threads[stretch] = entries_of("/proc/self/task").size();
  }
  auto growth = [](const long* samples) { return std::min(samples[1] - samples[0], samples[2] - samples[1]); };
  long per_round = growth(bytes) / long(rounds);
  REQUIRE(per_round <= allowed_bytes_per_round, "memory grows by %ld bytes a round, limit %ld", per_round,
          allowed_bytes_per_round);
  REQUIRE(growth(files) < rounds / 2, "%ld more open files every %u rounds", growth(files), rounds);
  REQUIRE(growth(threads) < rounds / 2, "%ld more threads every %u rounds", growth(threads), rounds);
  note(format("%ld bytes a round", std::max(per_round, 0L)));
}

// Ten times the work may cost 25 times the processor time; quadratic growth would cost 100 times.
// A bad ratio is measured twice before it counts.
void expect_linear(cl_uint n, const std::function<void(cl_uint)>& work) {
  auto cost = [&](cl_uint size) {
    step(format("size %u", size));
    double start = cpu_seconds();
    work(size);
    return cpu_seconds() - start;
  };
  cost(2);
  std::string measured;
  for (int attempt = 0; attempt < 2; ++attempt) {
    double small = cost(n), large = cost(10 * n);
    measured = format("%u take %.2f s, %u take %.2f s", n, small, 10 * n, large);
    if (large <= 25 * std::max(small, 0.02)) return note(measured);
  }
  fail("worse than linear: %s", measured.c_str());
}

// Markers on two queues in turn, each waiting for the one before.
std::vector<Event> marker_chain(cl_command_queue even, cl_command_queue odd, cl_event first, size_t length) {
  std::vector<Event> chain;
  for (size_t i = 0; i < length; ++i)
    chain.push_back(marker(i % 2 ? odd : even, {i ? *chain.back().address() : first}));
  CL(clFlush(even));
  CL(clFlush(odd));
  return chain;
}

}  // namespace

SCENARIO(threads_own_queues, spec) {
  Device device;
  Program program = device.build(device.program(churn_source));
  on_threads(16, [&](cl_uint t) {
    Queue queue = device.new_queue();
    for (cl_uint round = 0; round < 100; ++round) {
      Kernel kernel = kernel_of(program);
      Buffer data = device.buffer(Words(256, t * 1000 + round));
      set_args(kernel, data, round);
      launch(queue, kernel, 256);
      expect_equal(device.read(data, queue), Words(256, churned(t * 1000 + round, round)));
    }
  });
}

// The kernel is not atomic, so the sum is right only if the queue runs one command at a time.
SCENARIO(threads_shared_queue, spec) {
  constexpr cl_uint threads = 16, launches = 300;
  Device device;
  Program program = device.build(
      device.program("kernel void k(global uint* all, global uint* own, uint v) { *all += v; *own += 1; }"));
  Buffer all = device.buffer({0});
  on_threads(threads, [&](cl_uint t) {
    Kernel kernel = kernel_of(program);
    Buffer own = device.buffer({0});
    set_args(kernel, all, own, t + 1);
    for (cl_uint i = 1; i <= launches; ++i) {
      launch(device.queue, kernel, 1);
      if (i % 25 == 0) expect_equal(device.read(own), {i});
      if (i % 70 == 0) CL(clFinish(device.queue));
    }
  });
  expect_equal(device.read(all), {launches * threads * (threads + 1) / 2});
}

// One source: pairs of threads build it with the same option, different pairs with different ones.
SCENARIO(threads_building, spec) {
  Device device;
  on_threads(8, [&](cl_uint t) {
    device.expect_ramp(device.compile(ramp_source("OFFSET"), format("-D OFFSET=%u", t / 2)), t / 2);
  });
}

SCENARIO(launches_100k, spec) {
  Device device;
  Kernel kernel = device.compile(fold_source);
  Buffer x = device.buffer({1});
  Event gate = device.user_event();
  marker(device.queue, {gate});
  cl_uint expected = 1;
  step("enqueueing");
  for (cl_uint i = 0; i < 100000; ++i) {
    size_t one = 1;
    set_args(kernel, x, i);
    CL(clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
    expected = expected * 31 + i;
  }
  step("draining the queue");
  complete(gate);
  expect_equal(device.read(x), {expected});
}

SCENARIO(event_chain, spec) {
  Device device;
  Queue other = device.new_queue();
  Event gate = device.user_event();
  Buffer data = device.buffer({42});
  step("enqueueing");
  std::vector<Event> chain = marker_chain(device.queue, other, gate, 100000);
  cl_uint result = 0;
  Event read;
  CL(clEnqueueReadBuffer(device.queue, data, CL_FALSE, 0, sizeof result, &result, 1, chain.back().address(),
                         read.receive()));
  REQUIRE(status_of(read) > CL_RUNNING, "the end of the chain ran before its start");
  step("completing the chain");
  complete(gate);
  CL(clWaitForEvents(1, read.address()));
  expect_equal({result}, {42});
  for (const Event& event : chain) REQUIRE(status_of(event) == CL_COMPLETE, "a link has status %d", status_of(event));
  step("releasing the chain");
}

// Random commands, ordered by nothing but the events their data hazards need, against a serial model.
SCENARIO(event_graphs, spec) {
  constexpr size_t words = 64, bytes = words * sizeof(cl_uint), commands = 2000;
  Device device;
  Kernel mix = device.compile(R"(
        kernel void k(global uint* to, global const uint* from, uint rounds) {
            uint i = get_global_id(0), x = to[i] + from[63 - i];
            for (uint r = 0; r < rounds; ++r) x = (x ^ (x >> 7)) * 40503u + 1;
            to[i] = x;
        })");
  Queue queues[] = {device.new_queue(true), device.new_queue(true), device.new_queue()};
  struct Slot {
    Buffer buffer;
    Words model;
    Events writer, readers;
  };
  for (cl_uint seed = 1; seed <= 3; ++seed) {
    step(format("graph %u", seed));
    auto random = [state = seed](cl_uint below) mutable { return ((state = churned(state, 3)) >> 8) % below; };
    Event gate = device.user_event();
    std::vector<Slot> slots;
    for (cl_uint i = 0; i < 12; ++i) slots.push_back({device.buffer(Words(words, i)), Words(words, i), {}, {}});
    slots[0].writer = {gate};
    std::vector<Event> events(commands);
    std::vector<Words> seen(commands), expected(commands);

    for (size_t c = 0; c < commands; ++c) {
      enum { copy, fill, read, kernel };
      cl_uint kind = std::min<cl_uint>(random(8), kernel), first = random(12);
      Slot &from = slots[first], &to = slots[(first + 1 + random(11)) % 12];
      cl_command_queue queue = queues[random(3)];
      Events after = kind == fill ? Events{} : from.writer;
      if (kind != read)
        for (const Events& hazards : {to.writer, to.readers})
          for (cl_event event : hazards)
            if (std::find(after.begin(), after.end(), event) == after.end()) after.push_back(event);
      const cl_event* list = after.empty() ? nullptr : after.data();
      cl_uint value = random(500);

      if (kind == copy) {
        CL(clEnqueueCopyBuffer(queue, from.buffer, to.buffer, 0, 0, bytes, after.size(), list, events[c].receive()));
        to.model = from.model;
      } else if (kind == fill) {
        CL(clEnqueueFillBuffer(queue, to.buffer, &value, sizeof value, 0, bytes / 2, after.size(), list,
                               events[c].receive()));
        std::fill_n(to.model.begin(), words / 2, value);
      } else if (kind == read) {
        seen[c].resize(words);
        CL(clEnqueueReadBuffer(queue, from.buffer, CL_FALSE, 0, bytes, seen[c].data(), after.size(), list,
                               events[c].receive()));
        expected[c] = from.model;
      } else {
        set_args(mix, to.buffer, from.buffer, value);
        events[c] = launch(queue, mix, words, after);
        for (size_t i = 0; i < words; ++i) to.model[i] = churned(to.model[i] + from.model[63 - i], value);
      }
      if (kind != fill) from.readers.push_back(events[c]);
      if (kind != read) to.writer = {events[c]}, to.readers.clear();
      if (random(10) == 0) CL(clFlush(queue));
      if (c == commands / 2) complete(gate);
    }

    for (const Queue& queue : queues) CL(clFlush(queue));
    for (const Queue& queue : queues) CL(clFinish(queue));
    for (size_t c = 0; c < commands; ++c) expect_equal(seen[c], expected[c]);
    for (const Slot& slot : slots) expect_equal(device.read(slot.buffer), slot.model);
  }
}

SCENARIO(user_events, spec) {
  Device device;
  Buffer data = device.buffer({42});
  for (cl_int outcome : {CL_COMPLETE, -1234}) {
    step(format("a user event set to %d", outcome));
    Event gate = device.user_event(), read;
    cl_uint result = 0;
    static std::atomic<cl_int> reported;
    reported = CL_QUEUED;
    CL(clEnqueueReadBuffer(device.queue, data, CL_FALSE, 0, sizeof result, &result, 1, gate.address(), read.receive()));
    CL(clSetEventCallback(read, CL_COMPLETE, [](cl_event, cl_int status, void*) { reported = status; }, nullptr));
    CL(clFlush(device.queue));
    std::thread setter([&] {
      pause_for(0.05);
      REQUIRE(status_of(read) > CL_RUNNING, "a command ran before its user event was set");
      CL(clSetUserEventStatus(gate, outcome));
    });
    cl_int waited = clWaitForEvents(1, read.address());
    setter.join();

    bool good = outcome == CL_COMPLETE;
    REQUIRE(waited == (good ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
            "clWaitForEvents returned %d after status %d", waited, outcome);
    expect_equal({result}, {good ? 42u : 0u});
    REQUIRE(eventually(3, [] { return reported != CL_QUEUED; }), "no callback after status %d", outcome);
    for (auto [who, status] : {std::pair{"command", status_of(read)}, {"callback", reported.load()}})
      REQUIRE(good ? status == CL_COMPLETE : status < 0, "the %s has status %d after status %d", who, status, outcome);
  }
}

// The specification terminates the direct dependants only; what follows is left to the implementation.
SCENARIO(failed_event_chain, beyond) {
  Device device;
  Queue other = device.new_queue();
  Event gate = device.user_event();
  step("enqueueing");
  std::vector<Event> chain = marker_chain(device.queue, other, gate, 100000);
  step("failing the chain");
  CL(clSetUserEventStatus(gate, -1234));
  cl_int waited = clWaitForEvents(1, chain.back().address());
  REQUIRE(waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "waiting for the last link returned %d", waited);
  for (const Event& event : chain) REQUIRE(status_of(event) < 0, "a link has status %d", status_of(event));
  step("a new context");
  expect_working();
}

SCENARIO(callbacks_enqueue, spec) {
  constexpr cl_uint hops = 2000;
  struct Relay {
    Device device;
    Kernel kernel = device.compile(fold_source);
    Buffer x = device.buffer({1});
    Event done = device.user_event();
    std::vector<Event> events = std::vector<Event>(hops);
    std::atomic<cl_uint> calls{0}, returns{0};

    static void CL_CALLBACK hop(cl_event, cl_int status, void* data) {
      Relay& relay = *static_cast<Relay*>(data);
      REQUIRE(status == CL_COMPLETE, "a callback got status %d", status);
      cl_uint i = relay.calls++;
      if (i < hops) {
        set_args(relay.kernel, relay.x, i);
        relay.events[i] = launch(relay.device.queue, relay.kernel, 1);
        CL(clSetEventCallback(relay.events[i], CL_COMPLETE, hop, data));
        CL(clFlush(relay.device.queue));
      } else {
        complete(relay.done);
      }
      ++relay.returns;
    }
  } relay;
  step("the relay of callbacks");
  Relay::hop(nullptr, CL_COMPLETE, &relay);
  CL(clWaitForEvents(1, relay.done.address()));
  REQUIRE(eventually(10, [&] { return relay.returns == hops + 1; }), "%u of %u callbacks returned",
          relay.returns.load(), hops + 1);
  cl_uint expected = 1;
  for (cl_uint i = 0; i < hops; ++i) expected = expected * 31 + i;
  expect_equal(relay.device.read(relay.x), {expected});
}

SCENARIO(release_in_flight, spec) {
  constexpr cl_uint rounds = 1000000;
  static std::atomic<int> destroyed;
  Device device;
  for (int i = 1; i <= 5; ++i) {
    Words result(16);
    Event read;
    {
      Queue queue = device.new_queue();
      Kernel kernel = device.compile(churn_source);
      Buffer data = device.buffer(Words(16, i));
      CL(clSetMemObjectDestructorCallback(data, [](cl_mem, void*) { ++destroyed; }, nullptr));
      set_args(kernel, data, rounds);
      for (int n = 0; n < 3; ++n) launch(queue, kernel, 16);
      CL(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, 16 * sizeof(cl_uint), result.data(), 0, nullptr,
                             read.receive()));
    }
    CL(clWaitForEvents(1, read.address()));
    expect_equal(result, Words(16, churned(i, 3 * rounds)));
    read.reset();
    REQUIRE(eventually(3, [&] { return destroyed == i; }), "%d of %d buffers were destroyed", destroyed.load(), i);
  }
}

SCENARIO(churn_buffers_kernels, beyond) {
  Device device;
  Program program = device.build(device.program(churn_source));
  expect_flat(4000, 128, [&](cl_uint i) {
    Kernel kernel = kernel_of(program);
    Buffer data = device.buffer(Words(1024, i));
    set_args(kernel, data, cl_uint(1));
    launch(device.queue, kernel, 1024);
    expect_equal(device.read(data), Words(1024, churned(i, 1)));
  });
}

SCENARIO(churn_programs, beyond) {
  Device device;
  expect_flat(10, 128 << 10, [&](cl_uint i) { device.expect_ramp(device.compile(ramp_source(std::to_string(i))), i); });
}

SCENARIO(churn_contexts, beyond) {
  expect_flat(100, 8 << 10, [](cl_uint i) {
    Device device;
    Buffer data = device.buffer(Words(1024));
    CL(clEnqueueFillBuffer(device.queue, data, &i, sizeof i, 0, 1024 * sizeof i, 0, nullptr, nullptr));
    expect_equal(device.read(data), Words(1024, i));
  });
}

SCENARIO(idle_cpu, beyond) {
  auto expect_rest = [](const char* state) {
    pause_for(0.2);
    double start = cpu_seconds();
    pause_for(0.4);
    double percent = (cpu_seconds() - start) / 0.4 * 100;
    REQUIRE(percent < 2, "uses %.0f%% of a core %s", percent, state);
  };
  Device device;
  Kernel kernel = device.compile(count_source);
  Buffer count = device.buffer({0});
  set_args(kernel, count);
  device.run(kernel, 4096);
  expect_rest("with an empty queue");

  Event gate = device.user_event();
  launch(device.queue, kernel, 4096, {gate});
  std::thread waiter([&] { CL(clFinish(device.queue)); });
  expect_rest("while clFinish waits for a user event");
  complete(gate);
  waiter.join();
  expect_equal(device.read(count), {8192});
}

// Many commands wait for one event, and one command waits for them all.
SCENARIO(linear_events, beyond) {
  Device device;
  Queue queue = device.new_queue(true);
  Kernel kernel = device.compile(count_source);
  expect_linear(3000, [&](cl_uint n) {
    Buffer count = device.buffer({0});
    Event gate = device.user_event();
    set_args(kernel, count);
    std::vector<Event> launches;
    for (cl_uint i = 0; i < n; ++i) launches.push_back(launch(queue, kernel, 1, {gate}));
    Event all = marker(queue, Events(launches.begin(), launches.end()));
    complete(gate);
    CL(clWaitForEvents(1, all.address()));
    expect_equal(device.read(count), {n});
  });
}

// Here and below the salt makes every source new to a cache.
SCENARIO(linear_kernels, beyond) {
  Device device;
  cl_uint salt = 0;
  expect_linear(40, [&](cl_uint n) {
    std::string source;
    salt += 1000;
    for (cl_uint i = 0; i < n; ++i) source += ramp_source(std::to_string(salt + i), format("k%u", i));
    Program program = device.build(device.program(source));
    std::vector<Kernel> kernels;
    for (cl_uint i = 0; i < n; ++i) kernels.push_back(kernel_of(program, format("k%u", i)));
    device.expect_ramp(kernels.back(), salt + n - 1);
  });
}

SCENARIO(linear_statements, beyond) {
  Device device;
  cl_uint salt = 0;
  expect_linear(400, [&](cl_uint n) {
    std::string source = "kernel void k(global uint* data) {\n uint x = data[get_global_id(0)];\n";
    cl_uint expected = 1;
    for (cl_uint i = 0; i < n; ++i) {
      source += format(" x = (x ^ (x >> 7)) * 40503u + %uu;\n", ++salt);
      expected = (expected ^ (expected >> 7)) * 40503u + salt;
    }
    Kernel kernel = device.compile(source + " data[get_global_id(0)] = x;\n}\n");
    Buffer data = device.buffer(Words(64, 1));
    set_args(kernel, data);
    device.run(kernel, 64);
    expect_equal(device.read(data), Words(64, expected));
  });
}

// Every 2^28th work-item records its id, the last of them at 2^32.
SCENARIO(range_above_32_bits, spec) {
  Device device;
  REQUIRE(device.info<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64, "cannot test: the device has 32-bit addresses");
  Kernel kernel = device.compile(R"(
        kernel void k(global uint* out) {
            ulong first = get_group_id(0) * get_local_size(0);
            if (first % (1 << 28) == 0 && get_local_id(0) == 0) {
                atomic_add(out + (first >> 28), 1 + (get_global_id(0) >> 12));
                if (first == 0) out[17] = get_global_size(0) >> 12;
            }
        })");
  size_t global = (size_t(1) << 32) + 4096, local = 4096, most;
  CL(clGetKernelWorkGroupInfo(kernel, device.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr));
  while (local > most) local /= 2;
  Words expected(18);
  Buffer out = device.buffer(expected);
  for (cl_uint i = 0; i <= 16; ++i) expected[i] = 1 + (i << 16);
  expected[17] = global >> 12;
  set_args(kernel, out);
  device.run(kernel, global, local);
  expect_equal(device.read(out), expected);
}

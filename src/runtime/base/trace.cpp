#include "runtime/base/trace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/base/diagnostics.h"
#include "support/file.h"
#include "support/format.h"
#include "support/settings.h"
#include "support/sync.h"

namespace heddle::trace {
namespace {

/// Per thread and kind. Past it only the summary grows, so that a long run does not exhaust memory.
constexpr size_t kMostRecords = size_t{1} << 22;
constexpr int kHostProcess = 1;
constexpr int kQueueProcess = 2;

struct CallRecord {
  const char* name;
  uint64_t begin;
  uint64_t end;
  cl_int status;
};

struct CompileRecord {
  std::string name;
  uint64_t begin;
  uint64_t end;
  bool cached;
};

struct Total {
  uint64_t count = 0;
  uint64_t time = 0;
  uint64_t bytes = 0;

  void add(const Total& other) {
    count += other.count;
    time += other.time;
    bytes += other.bytes;
  }
};
using Totals = std::map<std::string, Total, std::less<>>;

struct NamedCommand {
  CommandRecord record;
  const std::string* name;  ///< A key of the thread's totals.
};

struct ThreadLog {
  SpinLock lock;  ///< Contended only by finish().
  int thread = gettid();
  bool full = false;
  std::deque<CallRecord> calls;
  std::deque<NamedCommand> commands;
  std::deque<std::pair<uint64_t, uint64_t>> dependencies;
  std::vector<CompileRecord> compilations;
  Totals kernels;
  Totals others;

  template <class T>
  void add(std::deque<T>& records, const T& record) {
    if (records.size() < kMostRecords) return records.push_back(record);
    full = true;
  }
};

struct Trace {
  std::string path;
  uint64_t origin = now();
  std::mutex mutex;
  std::deque<ThreadLog> threads;
  std::vector<std::string> queues;
};

Trace* current = nullptr;

ThreadLog& own_log() {
  static thread_local ThreadLog* log = nullptr;
  if (!log) {
    const std::lock_guard lock(current->mutex);
    log = &current->threads.emplace_back();
  }
  return *log;
}

const char* command_name(cl_command_type type) {
  switch (type) {
  case CL_COMMAND_NATIVE_KERNEL: return "native kernel";
  case CL_COMMAND_READ_BUFFER:
  case CL_COMMAND_READ_BUFFER_RECT: return "read buffer";
  case CL_COMMAND_WRITE_BUFFER:
  case CL_COMMAND_WRITE_BUFFER_RECT: return "write buffer";
  case CL_COMMAND_COPY_BUFFER:
  case CL_COMMAND_COPY_BUFFER_RECT: return "copy buffer";
  case CL_COMMAND_READ_IMAGE: return "read image";
  case CL_COMMAND_WRITE_IMAGE: return "write image";
  case CL_COMMAND_COPY_IMAGE:
  case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
  case CL_COMMAND_COPY_BUFFER_TO_IMAGE: return "copy image";
  case CL_COMMAND_SVM_MEMCPY:
  case CL_COMMAND_MEMCPY_INTEL: return "copy shared memory";
  case CL_COMMAND_FILL_BUFFER:
  case CL_COMMAND_FILL_IMAGE:
  case CL_COMMAND_SVM_MEMFILL:
  case CL_COMMAND_MEMFILL_INTEL: return "fill";
  case CL_COMMAND_MAP_BUFFER:
  case CL_COMMAND_MAP_IMAGE:
  case CL_COMMAND_SVM_MAP: return "map";
  case CL_COMMAND_UNMAP_MEM_OBJECT:
  case CL_COMMAND_SVM_UNMAP: return "unmap";
  case CL_COMMAND_MIGRATE_MEM_OBJECTS:
  case CL_COMMAND_SVM_MIGRATE_MEM:
  case CL_COMMAND_MIGRATEMEM_INTEL: return "migrate";
  case CL_COMMAND_SVM_FREE: return "free";
  case CL_COMMAND_ACQUIRE_GL_OBJECTS:
  case CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR: return "acquire from OpenGL";
  case CL_COMMAND_RELEASE_GL_OBJECTS:
  case CL_COMMAND_RELEASE_EGL_OBJECTS_KHR: return "release to OpenGL";
  case CL_COMMAND_BARRIER: return "barrier";
  case CL_COMMAND_COMMAND_BUFFER_KHR: return "command buffer";
  default: return "marker";
  }
}

/// The length of the well-formed UTF-8 character of several bytes that starts `text`, or 0.
size_t utf8_length(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < low || byte(1) > high) return 0;
  for (size_t i = 2; i < length; ++i)
    if ((byte(i) & 0xC0) != 0x80) return 0;
  return length;
}

std::string escaped(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto byte = static_cast<uint8_t>(text.front());
    const size_t length = utf8_length(text);
    if (length > 0) {
      out += text.substr(0, length);
    } else if (byte < 0x20 || byte >= 0x7F || byte == '"' || byte == '\\') {
      out += {'\\', 'u', '0', '0', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    } else {
      out += text.front();
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

std::string thousandths(uint64_t value) {
  return format("{}.{}", value / 1000, format("{}", 1000 + value % 1000).substr(1));
}
std::string timestamp(uint64_t time) { return thousandths(time - std::min(time, current->origin)); }
std::string milliseconds(uint64_t time) { return thousandths(time / 1000) + " ms"; }

class JsonWriter {
 public:
  explicit JsonWriter(int file) : file_(file) {}

  void event(std::string_view fields) {
    text_ += format("{}\n{{{}}}", std::exchange(first_, false) ? "" : ",", fields);
    if (text_.size() > (1 << 20)) flush();
  }
  void name(std::string_view what, int process, uint64_t thread, std::string_view name) {
    event(format(R"("ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":"{}"}})", what, process, thread,
                 escaped(name)));
  }
  void slice(std::string_view name, const char* category, int process, uint64_t thread, uint64_t begin, uint64_t end,
             std::string_view arguments) {
    event(format(R"("ph":"X","name":"{}","cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}})", escaped(name),
                 category, process, thread, timestamp(begin), thousandths(end - std::min(begin, end)), arguments));
  }
  bool close() {
    text_ += "\n]}\n";
    flush();
    return written_;
  }

 private:
  void flush() {
    written_ &= write_all(file_, text_);
    text_.clear();
  }

  int file_;
  bool first_ = true;
  bool written_ = true;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
};

void write_host(JsonWriter& out) {
  out.name("process", kHostProcess, 0, "Host");
  for (const ThreadLog& log : current->threads) {
    for (const CallRecord& call : log.calls)
      out.slice(call.name, "api", kHostProcess, log.thread, call.begin, call.end,
                format(R"("status":{})", call.status));
    for (const CompileRecord& build : log.compilations)
      out.slice(build.name, "build", kHostProcess, log.thread, build.begin, build.end,
                format(R"("cached":{})", build.cached ? "true" : "false"));
  }
}

void write_queues(JsonWriter& out) {
  std::vector<const NamedCommand*> commands;
  for (const ThreadLog& log : current->threads)
    for (const NamedCommand& command : log.commands) commands.push_back(&command);
  std::ranges::sort(commands, {}, [](const NamedCommand* command) { return command->record.begin; });

  // Slices on one track must not overlap, so a queue gets as many tracks as it ran commands side by side.
  struct Track {
    uint64_t number;
    uint64_t busy_until;
  };
  std::vector<std::vector<Track>> tracks(current->queues.size());
  std::unordered_map<uint64_t, std::pair<uint64_t, uint64_t>> places;
  uint64_t track_count = 0;
  out.name("process", kQueueProcess, 0, "Queues");
  for (const NamedCommand* command : commands) {
    const CommandRecord& record = command->record;
    std::vector<Track>& own = tracks[record.queue];
    auto track = std::ranges::find_if(own, [&](const Track& each) { return each.busy_until <= record.begin; });
    if (track == own.end()) {
      track = own.insert(track, {++track_count, 0});
      out.name("thread", kQueueProcess, track_count,
               format("Queue {}: {}", record.queue, current->queues[record.queue]));
    }
    track->busy_until = record.end;
    places[record.id] = {track->number, record.begin};
    const bool kernel = record.type == CL_COMMAND_NDRANGE_KERNEL || record.type == CL_COMMAND_TASK;
    const char* other = record.bytes ? "transfer" : "command";
    out.slice(*command->name, kernel ? "kernel" : other, kQueueProcess, track->number, record.begin, record.end,
              format(R"("id":{},"status":{},"queued":{},"bytes":{})", record.id, record.status,
                     timestamp(record.queued), record.bytes));
  }

  uint64_t arrows = 0;
  const auto arrow_end = [&](const char* phase, uint64_t id) {
    out.event(format(R"("ph":"{}","bp":"e","name":"wait","cat":"dependency","id":{},"pid":{},"tid":{},"ts":{})", phase,
                     arrows, kQueueProcess, places[id].first, timestamp(places[id].second)));
  };
  for (const ThreadLog& log : current->threads) {
    for (const auto& [before, after] : log.dependencies) {
      if (!places.contains(before) || !places.contains(after)) continue;
      ++arrows;
      arrow_end("s", before);
      arrow_end("f", after);
    }
  }
}

std::string table_of(Totals ThreadLog::* part, std::string_view prefix) {
  Totals merged;
  for (const ThreadLog& log : current->threads)
    for (const auto& [name, total] : log.*part) merged[name].add(total);
  std::vector<std::pair<std::string, Total>> rows(merged.begin(), merged.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.time; });
  std::string text;
  for (const auto& [name, total] : rows)
    text += format("  {}{}: {} x, {}{}\n", prefix, escaped(name), total.count, milliseconds(total.time),
                   total.bytes ? format(", {} bytes", total.bytes) : "");
  return text;
}

std::string summary() {
  Total compiled;
  uint64_t hits = 0;
  bool full = false;
  for (const ThreadLog& log : current->threads) {
    full |= log.full;
    for (const CompileRecord& build : log.compilations) {
      compiled.add({1, build.end - build.begin, 0});
      hits += build.cached;
    }
  }
  return table_of(&ThreadLog::kernels, "kernel ") + table_of(&ThreadLog::others, "") +
         format("  compiling: {} x, {}, {} from the cache\n", compiled.count, milliseconds(compiled.time), hits) +
         (full ? "  The file holds only the start of this long run.\n" : "");
}

File open_trace(const std::string& path, int flags) {
  return File(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
}

}  // namespace

bool start(std::string_view path) {
  if (path.empty()) return false;
  std::string name(path);
  if (const LocalRanks ranks = local_ranks(); ranks.rank > 0) name += format(".{}", ranks.rank);
  if (!open_trace(name, 0)) {
    print_diagnostic(format("heddle: cannot write the trace to {}: {}\n", name, strerror(errno)));
    return false;
  }
  // The program may change its directory before it exits.
  char* absolute = realpath(name.c_str(), nullptr);
  current = new Trace{absolute ? absolute : name};
  free(absolute);
  return true;
}

void finish() {
  const std::lock_guard lock(current->mutex);
  for (ThreadLog& log : current->threads) log.lock.lock();
  const File file = open_trace(current->path, O_TRUNC);
  JsonWriter out(file.get());
  write_host(out);
  write_queues(out);
  print_diagnostic(format("heddle: {} {}\n{}", out.close() ? "wrote the trace to" : "could not write the trace to",
                          current->path, summary()));
  for (ThreadLog& log : current->threads) log.lock.unlock();
}

void api_call(const char* name, uint64_t begin, cl_int status) {
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.lock);
  log.add(log.calls, {name, begin, now(), status});
}

void compilation(std::string_view name, uint64_t begin, bool cached) {
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.lock);
  log.compilations.push_back({std::string(name), begin, now(), cached});
}

uint32_t add_queue(std::string_view device) {
  const std::lock_guard lock(current->mutex);
  current->queues.emplace_back(device);
  return current->queues.size() - 1;
}

void command(const CommandRecord& record, std::string_view kernel) {
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.lock);
  Totals& totals = kernel.empty() ? log.others : log.kernels;
  const std::string_view name = kernel.empty() ? command_name(record.type) : kernel;
  auto entry = totals.find(name);
  if (entry == totals.end()) entry = totals.emplace(name, Total{}).first;
  entry->second.add({1, record.end - record.begin, record.bytes});
  log.add(log.commands, {record, &entry->first});
}

void dependency(uint64_t before, uint64_t after) {
  ThreadLog& log = own_log();
  const std::lock_guard lock(log.lock);
  log.add(log.dependencies, {before, after});
}

}  // namespace heddle::trace

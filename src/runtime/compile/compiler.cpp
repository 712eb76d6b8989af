#include "runtime/compile/compiler.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "protocol/codec.h"
#include "runtime/base/diagnostics.h"
#include "runtime/base/error.h"
#include "runtime/base/profile.h"
#include "runtime/base/trace.h"
#include "runtime/compile/background.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/compiler_process.h"
#include "runtime/host/cores.h"
#include "support/settings.h"
#include "support/sync.h"

namespace heddle {
namespace {

using protocol::Request;
using protocol::Response;

std::string working_directory() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) ? path : "/";
}

Hash key_of(const Device& device, const Request& request) {
  require(compiler_available(), CL_COMPILER_NOT_AVAILABLE,
          "heddle-compiler is not installed, so only binaries from `heddle compile` can run");
  return hash_bytes(protocol::encode(request) + installed_compiler().identity + device.properties().fingerprint);
}

/// A draft is kept beside the place of the full code, so that it never stands in for that unasked.
Hash draft_key(const Hash& key) { return hash_bytes(key.hex() + " draft"); }

/// Relative paths are checked from the working directory, which therefore need not be part of the key.
bool still_holds(const protocol::Dependency& dependency) {
  struct stat status{};
  if (!dependency.exists) return stat(dependency.path.c_str(), &status) != 0 || S_ISDIR(status.st_mode);
  const std::optional<std::string> text = read_file(dependency.path);
  return text && hash_bytes(*text) == dependency.hash;
}

/// SPIR-V allows any character in a kernel's name.
std::string file_name_for(std::string kernel) {
  std::ranges::replace(kernel, '/', '_');
  return kernel.substr(0, 100);
}

/// For heddle-opt to replay.
void save(const Request& request, const std::string& path) {
  const File file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), protocol::encode(request)))
    print_diagnostic(format("heddle: cannot write {}: {}\n", path, strerrordesc_np(errno)));
}

struct Answer {
  Response response;
  std::string file;
};

std::optional<Response> look_up(const Cache& cache, const Hash& key) {
  std::optional<Response> found = cache.find(key);
  if (found && !std::ranges::all_of(found->dependencies, still_holds)) found.reset();
  return found;
}

void record_compilation(const std::string& subject, uint64_t begin, bool cached) {
  if (diagnostics.trace) trace::compilation(subject, begin, cached);
  if (diagnostics.profile)
    Tally::spend(protocol::Activity::Build,
                 cached                 ? "from the cache"
                 : subject == "program" ? "programs"
                                        : "machine code",
                 now() - begin);
}

/// `ask` is needed only on a miss.
template <class Ask>
Answer answer(Hash key, const std::string& subject, Ask ask) {
  const uint64_t begin = diagnostics.wants_times() ? now() : 0;
  const Cache cache;
  std::optional<Response> response = look_up(cache, key);
  bool hit = true;
  bool stored = true;
  if (!response) {
    const Cache::Claim claim(cache, key);
    response = look_up(cache, key);
    if (!response) {
      hit = false;
      response = ask();
      if (response->code.is_draft()) key = draft_key(key);
      stored = response->status == protocol::Status::Ok && response->cacheable && cache.store(key, *response);
    }
  }
  record_compilation(response->code.is_draft() ? subject + " (draft)" : subject, begin, hit);
  return {std::move(*response), stored ? cache.path_of(key) : ""};
}

/// Without the module, which the hash stands in for.
Request request_for(const KernelSource& source, const protocol::LaunchClass& launch_class) {
  return {.action = protocol::Action::Generate,
          .target = source.device.properties().target,
          .input = source.ir_hash.hex(),
          .kernel = source.kernel.name,
          .launch_class = launch_class,
          .explain = diagnostics.explain,
          .stages = std::string(settings::kStages.text()),
          .seconds = static_cast<uint32_t>(settings::kFallback.enabled() ? settings::kCompilerSeconds.number() : 0),
          .cpu_features = source.device.properties().cpu_features,
          .profile = diagnostics.profile};
}

/// A fault of the compiler should cost speed, and not the launch.
Response ask_with_fallback(Request request) {
  struct Step {
    const char* remark;
    void (*take)(Request&);
  };
  constexpr Step kSteps[] = {
      {"has only one plan", [](Request& less) { less.stages += " skip=rivals,outline-parts", less.cores = 1; }},
      {"runs one work-item at a time", [](Request& less) { less.launch_class.width = 1; }},
      {"runs unoptimised and unchecked", [](Request& less) { less.launch_class.reference = true, less.seconds = 0; }},
  };
  const uint64_t begin = now();
  Response first = ask_compiler(request);
  if (first.status == protocol::Status::Ok || !settings::kFallback.enabled() || request.launch_class.reference)
    return first;
  // After a long try, a slightly smaller one would most likely take as long.
  const bool was_slow = now() - begin > request.seconds * uint64_t{500'000'000};
  for (const Step& step : kSteps) {
    step.take(request);
    if (was_slow && &step == kSteps) continue;
    Response response = ask_compiler(request);
    if (response.status != protocol::Status::Ok) continue;
    response.log +=
        format("heddle: kernel '{}' {}, because its compilation failed: {}", request.kernel, step.remark, first.log);
    return response;
  }
  return first;
}

GeneratedKernel unpack(Answer made, const Request& request) {
  require(made.response.status == protocol::Status::Ok, CL_OUT_OF_RESOURCES, "kernel '{}' could not be compiled: {}",
          request.kernel, made.response.log);
  if (diagnostics.explain || diagnostics.log || diagnostics.check || diagnostics.verify || !request.stages.empty())
    print_diagnostic(made.response.log);
  return {std::move(made.response.code), std::move(made.file)};
}

}  // namespace

bool compiler_available() { return !installed_compiler().path.empty(); }

Response compile(const Device& device, Request request) {
  request.target = device.properties().target;
  request.features = device.properties().features;
  request.line_tables = diagnostics.lines;
  return answer(key_of(device, request), "program",
                [&] {
                  request.directory = working_directory();
                  return ask_compiler(request);
                })
      .response;
}

GeneratedKernel generate(const KernelSource& source, const protocol::LaunchClass& launch_class,
                         const protocol::LaunchScale& scale) {
  const Request request = request_for(source, launch_class);
  const Hash key = key_of(source.device, request);
  const auto whole = [&] {
    Request complete = request;
    complete.modules = {source.module};
    complete.scale = scale;
    complete.cores = is_tuning() ? 1 : usable_cores();
    return complete;
  };
  if (const std::string_view folder = settings::kSaveRequests.text(); !folder.empty())
    save(whole(), format("{}/{}-{:.8}.request", folder, file_name_for(request.kernel), key.hex()));
  return unpack(answer(key, "kernel " + request.kernel, [&] { return ask_with_fallback(whole()); }), request);
}

std::optional<GeneratedKernel> find_generated(const KernelSource& source, const protocol::LaunchClass& launch_class,
                                              const protocol::LaunchScale& scale) {
  if (!settings::kSaveRequests.text().empty()) return std::nullopt;
  const uint64_t begin = diagnostics.wants_times() ? now() : 0;
  const Request request = request_for(source, launch_class);
  Hash key = key_of(source.device, request);
  const Cache cache;
  std::optional<Response> response = cache.find(key);
  if (!response && scale.items != 0) response = cache.find(key = draft_key(key));
  if (!response || (response->code.is_draft() && !response->code.draft_limit.admits(scale))) return std::nullopt;
  record_compilation("kernel " + request.kernel, begin, true);
  return unpack({std::move(*response), cache.path_of(key)}, request);
}

}  // namespace heddle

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
#include "runtime/base/trace.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/compiler_process.h"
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

/// `complete` adds to the request what the key stands in for. That work is needed only on a miss.
template <class Complete>
Answer answer(const Hash& key, Request& request, Complete complete) {
  const uint64_t begin = diagnostics.trace ? now() : 0;
  const Cache cache;
  const auto look_up = [&] {
    std::optional<Response> found = cache.find(key);
    if (found && !std::ranges::all_of(found->dependencies, still_holds)) found.reset();
    return found;
  };
  std::optional<Response> response = look_up();
  bool hit = true;
  bool stored = true;
  if (!response) {
    const Cache::Claim claim(cache, key);
    response = look_up();
    if (!response) {
      hit = false;
      complete();
      response = ask_compiler(request);
      stored = response->status == protocol::Status::Ok && response->cacheable && cache.store(key, *response);
    }
  }
  if (diagnostics.trace)
    trace::compilation(request.kernel.empty() ? "program" : "kernel " + request.kernel, begin, hit);
  return {std::move(*response), stored ? cache.path_of(key) : ""};
}

}  // namespace

bool compiler_available() { return !installed_compiler().path.empty(); }

Response compile(const Device& device, Request request) {
  request.target = device.properties().target;
  request.features = device.properties().features;
  request.line_tables = diagnostics.check || diagnostics.explain;
  return answer(key_of(device, request), request, [&] { request.directory = working_directory(); }).response;
}

GeneratedKernel generate(const Device& device, const protocol::Module& module, const Hash& ir_hash,
                         const std::string& kernel, const protocol::LaunchClass& launch_class) {
  Request request;
  request.action = protocol::Action::Generate;
  request.target = device.properties().target;
  request.kernel = kernel;
  request.launch_class = launch_class;
  request.explain = diagnostics.explain;
  request.stages = settings::kStages.text();
  request.input = ir_hash.hex();
  const Hash key = key_of(device, request);
  const auto complete = [&] {
    request.input.clear();
    request.directory = working_directory();
    request.modules = {module};
  };
  if (const std::string_view folder = settings::kSaveRequests.text(); !folder.empty()) {
    complete();
    save(request, format("{}/{}-{:.8}.request", folder, file_name_for(kernel), key.hex()));
  }
  Answer made = answer(key, request, complete);
  require(made.response.status == protocol::Status::Ok, CL_OUT_OF_RESOURCES, "kernel '{}' could not be compiled: {}",
          kernel, made.response.log);
  if (diagnostics.explain || !request.stages.empty()) print_diagnostic(made.response.log);
  return {std::move(made.response.code), std::move(made.file)};
}

}  // namespace heddle

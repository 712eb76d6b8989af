#include "tools/heddle/layout.h"

#include "tools/heddle/commands.h"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;

fs::path find(std::initializer_list<const char*> folders, const std::string& name) {
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* folder : folders)
    if (const fs::path path = (bin / folder / name).lexically_normal(); fs::exists(path)) return path;
  fail("{} is not installed: there is no {}", name, (bin / *folders.begin() / name).lexically_normal().string());
}

}  // namespace

fs::path find_driver() { return find({BIN_TO_LIB, "../lib"}, "libheddle.so"); }

fs::path find_program(std::string_view name) {
  return find({BIN_TO_LIBEXEC "/heddle", "../libexec/heddle", "."}, format("heddle-{}", name));
}

}  // namespace heddle::command

#include "tools/heddle/vendors.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/file.h"
#include "support/hash.h"
#include "support/settings.h"
#include "tools/heddle/commands.h"
#include "tools/heddle/layout.h"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;

constexpr Setting kVendors{"OCL_ICD_VENDORS", ""};
constexpr Setting kFileNames{"OCL_ICD_FILENAMES", ""};                       // Khronos' loader only.
constexpr Setting kVendorPath{"OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors"};  // ocl-icd only.

Vendor read_vendor(const fs::path& file) {
  const std::string text = read_file(file).value_or("");
  return {file, text.substr(0, text.find_first_of("\r\n"))};
}

/// Others may write to /tmp, and whoever controls the folder chooses code to run.
bool make_private_folder(const fs::path& folder) {
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & 022) == 0;
}

/// By rename, because many ranks may do this at once.
bool ensure_file(const fs::path& path, const std::string& text) {
  if (read_file(path) == text) return true;
  std::string partial = path.parent_path() / "partial-XXXXXX";
  const File file(mkstemp(partial.data()));
  if (file && write_all(file.get(), text) && rename(partial.c_str(), path.c_str()) == 0) return true;
  unlink(partial.c_str());
  return false;
}

/// A folder of .icd files is the one form that every loader reads. Its name is its content, so runs can share it.
bool write_vendors(const fs::path& base, const std::vector<std::string>& libraries) {
  std::string all;
  for (const std::string& library : libraries) all += library + '\n';
  const fs::path own = base / format("heddle-{}", geteuid()), folder = own / hash_bytes(all).hex();
  if (!base.is_absolute() || !make_private_folder(own) || !make_private_folder(folder)) return false;
  for (size_t i = 0; i < libraries.size(); i++)
    if (!ensure_file(folder / format("{}.icd", i), libraries[i] + '\n')) return false;
  setenv(kVendors.name, (folder / "").c_str(), 1);
  return true;
}

}  // namespace

std::string vendors_location() { return std::string(kVendors.text().empty() ? kVendorPath.text() : kVendors.text()); }

std::vector<Vendor> other_vendors() {
  std::vector<Vendor> found;
  const fs::path location = vendors_location();
  std::error_code error;
  if (fs::is_directory(location, error)) {
    for (const auto& entry : fs::directory_iterator(location, error))
      if (entry.path().extension() == ".icd") found.push_back(read_vendor(entry.path()));
    std::ranges::sort(found, {}, &Vendor::source);
  } else if (location.extension() == ".icd") {
    found.push_back(read_vendor(fs::exists(location, error) ? location : kVendorPath.text() / location));
  } else if (location.filename().string().find(".so") != std::string::npos) {
    found.push_back({kVendors.name, location});
  }
  for (std::string_view names = kFileNames.text(); !names.empty();) {
    const std::string_view name = names.substr(0, names.find(':'));
    if (!name.empty()) found.push_back({kFileNames.name, std::string(name)});
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  std::erase_if(found, [](const Vendor& vendor) { return fs::path(vendor.library).filename() == "libheddle.so"; });
  return found;
}

void select_vendors(const std::vector<Vendor>& others) {
  std::vector<std::string> libraries{find_driver()};
  for (const Vendor& vendor : others)
    if (!vendor.library.empty() && std::ranges::count(libraries, vendor.library) == 0)
      libraries.push_back(vendor.library);
  unsetenv(kFileNames.name);
  for (const Setting base : {Setting{"XDG_RUNTIME_DIR", ""}, Setting{"TMPDIR", "/tmp"}})
    if (write_vendors(base.text(), libraries)) return;
  // Nothing is writable. ocl-icd takes a library in the first variable, and Khronos' loader in the second.
  setenv(kVendors.name, libraries[0].c_str(), 1);
  setenv(kFileNames.name, libraries[0].c_str(), 1);
}

}  // namespace heddle::command

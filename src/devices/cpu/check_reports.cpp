#include "devices/cpu/check_reports.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/diagnostics.h"

namespace heddle::cpu {
namespace {

using protocol::CheckKind;
using protocol::CheckSite;
using protocol::RaceCell;

std::string position(const CheckSite& site) { return format("{}:{}:{}", site.file, site.line, site.column); }

std::string excerpt(const CheckSite& site) {
  if (site.text.empty()) return "";
  std::string indent = site.text.substr(0, std::max(site.column, 1U) - 1);
  std::ranges::replace_if(indent, [](char c) { return c != '\t'; }, ' ');
  return format("    {}\n    {}^\n", site.text, indent);
}

std::string tuple_text(const Extent& values, uint32_t dimensions) {
  std::string text = format("({}", static_cast<int64_t>(values[0]));
  for (uint32_t d = 1; d < dimensions; ++d) text += format(", {}", static_cast<int64_t>(values[d]));
  return text + ")";
}

std::string work_item(const Range& range, uint64_t number) {
  Extent global{}, group{};
  uint64_t groups = number / range.group_items(), locals = number % range.group_items();
  for (size_t d = 0; d < 3; groups /= range.groups(d), locals /= range.local[d++]) {
    group[d] = groups % range.groups(d);
    global[d] = range.offset[d] + group[d] * range.local[d] + locals % range.local[d];
  }
  return format("work-item {} of group {}", tuple_text(global, range.dimensions), tuple_text(group, range.dimensions));
}

class Wording {
 public:
  Wording(const CheckedLaunch& checked, const CheckSite& site, const LaunchChecker::Finding& finding)
      : checked_(checked), site_(site), finding_(finding) {}

  void print() {
    const auto [kind, detail] = describe();
    const std::string key = format("{}: error: {}", position(site_), kind);
    report_check_error(format("{} {} in kernel '{}'", kind, "at " + position(site_), checked_.launch.kernel.name),
                       format("{}: {}\n{}  in kernel '{}', {}\n{}", key, detail, excerpt(site_),
                              checked_.launch.kernel.name, work_item(checked_.launch.range, finding_.item), note_),
                       finding_.count);
  }

 private:
  using Description = std::pair<const char*, std::string>;

  Description describe() {
    switch (site_.kind) {
    case CheckKind::Access: return access();
    case CheckKind::Null:
      if (finding_.first < 4096) return null_access();
      return {"misaligned",
              format("{} at address {:#x}, which is not a multiple of {}", action(), finding_.first, site_.alignment)};
    case CheckKind::Image: return image();
    case CheckKind::Race: return race();
    case CheckKind::Barrier:
      return {"divergent barrier", format("{} of the group's {} work-items did not reach it",
                                          std::min(finding_.first, finding_.second - 1), finding_.second)};
    case CheckKind::Uninitialised:
      return {"uninitialised", format("a value that was never set reaches {}", site_.action)};
    default: return {"division by zero", "the divisor is 0"};
    }
  }

  std::string action() const { return format("{} of {} byte{}", site_.action, site_.size, site_.size == 1 ? "" : "s"); }
  Description null_access() const { return {"out-of-bounds", format("{} through a NULL pointer", action())}; }
  bool is_argument() const { return finding_.object < checked_.launch.kernel.arguments.size(); }
  uint64_t object_size() const {
    return is_argument() ? checked_.arguments[finding_.object].readable : checked_.tables.objects[finding_.object].size;
  }

  std::string place() const {
    const protocol::CheckedObject& object = checked_.tables.objects[finding_.object];
    const auto offset = static_cast<int64_t>(finding_.first);
    const bool constant = is_argument() && checked_.launch.kernel.arguments[finding_.object].address_qualifier ==
                                               CL_KERNEL_ARG_ADDRESS_CONSTANT;
    const std::string name = format("{} {} '{}'", constant ? "constant" : object.space,
                                    is_argument() ? "argument" : "variable", object.name);
    if (offset % site_.size != 0) return format("{} at byte {} of {}", action(), offset, name);
    return format("{} at index {} (byte {}) of {}", action(), offset / site_.size, offset, name);
  }

  Description access() const {
    if (finding_.object >= checked_.tables.objects.size()) return null_access();
    const uint64_t size = object_size();
    if (size == 0) return {"out-of-bounds", format("{}, which is NULL", place())};
    if (size < site_.size || finding_.first > size - site_.size)
      return {"out-of-bounds", format("{}, whose size is {} element{} ({} bytes)", place(), size / site_.size,
                                      size / site_.size == 1 ? "" : "s", size)};
    if (finding_.first % site_.alignment != 0)
      return {"misaligned", format("{}, which is not a multiple of {}", place(), site_.alignment)};
    return {"read-only", format("{}, which the kernel may only read", place())};
  }

  Description image() const {
    const Extent at{static_cast<uint64_t>(static_cast<int32_t>(finding_.first)),
                    static_cast<uint64_t>(static_cast<int32_t>(finding_.first >> 32)),
                    static_cast<uint64_t>(static_cast<int32_t>(finding_.object))};
    for (const protocol::ArgumentInfo& argument : checked_.launch.kernel.arguments) {
      if (reinterpret_cast<uint64_t>(checked_.block + argument.offset) != finding_.second) continue;
      protocol::ImageDescriptor image{};
      std::memcpy(&image, checked_.block + argument.offset, sizeof image);
      const uint32_t dimensions = image.depth > 1 || at[2] != 0 ? 3 : 2;
      return {"out-of-bounds",
              format("{} at {} of image '{}', whose size is {}", site_.action, tuple_text(at, dimensions),
                     argument.name, tuple_text({image.width, image.height, image.depth}, dimensions))};
    }
    return {"out-of-bounds", format("{} at {} of an image", site_.action, tuple_text(at, 3))};
  }

  Description race() {
    const auto who = static_cast<uint32_t>(finding_.second >> 32);
    const auto& sites = checked_.tables.sites;
    const uint64_t item = (finding_.item & ~uint64_t{RaceCell::kItemMask}) | (who & RaceCell::kItemMask);
    // A cell keeps only the latest of several readers, and the low bits of its site.
    const std::string other = item == finding_.item ? "another work-item" : work_item(checked_.launch.range, item);
    constexpr size_t kSiteRange = size_t{1} << RaceCell::kSiteBits;
    for (size_t index = finding_.second % kSiteRange; index < sites.size() && note_.empty(); index += kSiteRange)
      if (sites[index].kind == CheckKind::Race)
        note_ = format("{}: note: the other side is this {}, by {}\n{}", position(sites[index]), sites[index].action,
                       other, excerpt(sites[index]));
    const bool same_group =
        item / checked_.launch.range.group_items() == finding_.item / checked_.launch.range.group_items() &&
        !(who & RaceCell::kOtherGroups);
    return {"data race",
            format("{}, {}", place(),
                   same_group ? "with no barrier since another work-item used it" : "which another group uses too")};
  }

  const CheckedLaunch& checked_;
  const CheckSite& site_;
  const LaunchChecker::Finding& finding_;
  std::string note_;
};

}  // namespace

void print_finding(const CheckedLaunch& checked, const CheckSite& site, const LaunchChecker::Finding& finding) {
  Wording(checked, site, finding).print();
}

}  // namespace heddle::cpu

#include "runtime/base/object.h"

#include "runtime/base/diagnostics.h"
#include "support/format.h"

namespace heddle {

const void* dispatch_table = nullptr;

namespace {

constexpr const char* kKindNames[] = {"platform", "device",  "context", "command queue", "memory object",
                                      "sampler",  "program", "kernel",  "event",         "command buffer"};

// Used only in checked mode.
std::atomic<int64_t> unreleased[std::size(kKindNames)];
std::atomic<void*> quarantine[1 << 18];
std::atomic<size_t> quarantined;

}  // namespace

const char* name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

uint32_t Object::next_serial() {
  static std::atomic<uint32_t> made{0};
  return made.fetch_add(1, std::memory_order_relaxed) + 1;
}

void Object::retain() {
  if (retained_.fetch_add(1, std::memory_order_relaxed) > 0) return;
  add_reference();
  if (diagnostics.check) ++unreleased[static_cast<size_t>(kind)];
}

bool Object::release() {
  cl_uint count = retained_.load(std::memory_order_relaxed);
  do {
    if (count == 0) return false;
  } while (!retained_.compare_exchange_weak(count, count - 1, std::memory_order_acq_rel));
  if (count == 1) {
    if (diagnostics.check) --unreleased[static_cast<size_t>(kind)];
    drop_reference();
  }
  return true;
}

std::string Object::describe_unreleased() {
  std::string text;
  for (size_t kind = 0; kind < std::size(kKindNames); ++kind)
    if (const int64_t count = unreleased[kind]; count > 0)
      text += format("{}{} {}{}", text.empty() ? "" : ", ", count, kKindNames[kind], count > 1 ? "s" : "");
  return text;
}

void Object::operator delete(void* memory) {
  if (diagnostics.check) memory = quarantine[quarantined++ % std::size(quarantine)].exchange(memory);
  ::operator delete(memory);
}

}  // namespace heddle

#include "devices/cpu/claim_tests.h"

#include <algorithm>

namespace heddle::cpu {
namespace {

constexpr size_t kHeaderWords = sizeof(protocol::Claims) / sizeof(uint64_t);

size_t set_of(const KernelLaunch& launch, const KernelLaunch::Binding& binding) {
  const std::vector<uint16_t>& sets = launch.variant->launch_class.alias_sets;
  return sets.empty() ? 0 : sets[binding.index];
}

}  // namespace

ClaimTests::ClaimTests(const KernelLaunch& launch, const protocol::KernelCode& code, protocol::Launch& description)
    : launch_(launch),
      code_(code),
      words_(kHeaderWords + 2 * (launch.kernel.arguments.size() + 1)),
      before_(hash_unwritten()) {
  for (const KernelLaunch::Binding& binding : launch.bindings) {
    uint64_t* range = &words_[kHeaderWords + 2 * set_of(launch, binding)];
    range[0] = range[0] ? std::min(range[0], binding.begin) : binding.begin;
    range[1] = std::max(range[1], binding.end);
  }
  description.claims = reinterpret_cast<protocol::Claims*>(words_.data());
}

Hash ClaimTests::hash_unwritten() const {
  std::string hashes;
  for (const KernelLaunch::Binding& binding : launch_.bindings)
    if (std::ranges::count(code_.unwritten_sets, set_of(launch_, binding)) > 0)
      hashes +=
          hash_bytes(std::string_view(reinterpret_cast<const char*>(binding.begin), binding.end - binding.begin)).hex();
  return hash_bytes(hashes);
}

void ClaimTests::judge() const {
  const char* claim =
      hash_unwritten() != before_ ? "a buffer that nothing writes" : reinterpret_cast<const char*>(words_.front());
  if (claim)
    throw Error(CL_OUT_OF_RESOURCES, "the compiler made a false claim about kernel '{}': {}", launch_.kernel.name,
                claim);
}

}  // namespace heddle::cpu

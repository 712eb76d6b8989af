#include "devices/vulkan/probe.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "devices/vulkan/pipeline.h"
#include "support/spirv_writer.h"

namespace heddle::vulkan {
namespace {

using Id = SpirvWriter::Id;

/// An inexact divider gets about one quotient in four wrong, and a nearly exact one some in a thousand.
constexpr uint32_t kSamples = 1 << 14, kThreads = 64;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// What one thread reads and writes.
template <class T>
struct Sample {
  T a, b, c;
  T fused, product, quotient, root, inverse_root;
  T halves;  ///< For `float`: a, and then the low half of b's bits, converted to half and back.
  T widened;
};

template <class T>
std::string probe_shader(const GpuInfo& info, bool with_halves) {
  SpirvWriter out;
  const Id word = out.integer_type(), wide = out.integer_type(64), real = out.float_type(8 * sizeof(T));
  if (sizeof(T) == 8) out.capability(spv::CapabilityFloat64);
  out.execution_mode(spv::ExecutionModeLocalSize, {kThreads, 1, 1});
  out.control_floats(info.target.float_controls);
  const Id block = out.type(spv::OpTypeStruct, {wide}), triple = out.vector_type(word, 3);
  out.decorate(block, spv::DecorationBlock);
  out.decorate_member(block, 0, spv::DecorationOffset, {0});
  const Id pushed = out.variable(spv::StorageClassPushConstant, block),
           ids = out.variable(spv::StorageClassInput, triple);
  out.decorate(ids, spv::DecorationBuiltIn, {spv::BuiltInGlobalInvocationId});

  const Id start = out.value(
      spv::OpLoad, wide,
      {out.value(spv::OpAccessChain, out.pointer_type(spv::StorageClassPushConstant, wide), {pushed, out.number(0)})});
  const Id thread = out.value(spv::OpCompositeExtract, word, {out.value(spv::OpLoad, triple, {ids}), 0});
  const Id own = out.value(spv::OpIMul, word, {thread, out.number(sizeof(Sample<T>))});
  const auto member = [&](uint32_t offset) {
    const Id distance = out.value(spv::OpUConvert, wide, {out.value(spv::OpIAdd, word, {own, out.number(offset)})});
    return out.value(spv::OpConvertUToPtr, out.pointer_type(spv::StorageClassPhysicalStorageBuffer, real),
                     {out.value(spv::OpIAdd, wide, {start, distance})});
  };
  const auto load = [&](uint32_t offset) {
    return out.value(spv::OpLoad, real, {member(offset), spv::MemoryAccessAlignedMask, sizeof(T)});
  };
  const auto store = [&](uint32_t offset, Id value) {
    out.emit(SpirvWriter::kBody, spv::OpStore, {member(offset), value, spv::MemoryAccessAlignedMask, sizeof(T)});
  };
  const auto exact = [&](Id value) { return out.decorate(value, spv::DecorationNoContraction), value; };
  const Id a = load(offsetof(Sample<T>, a)), b = load(offsetof(Sample<T>, b)), c = load(offsetof(Sample<T>, c));
  store(offsetof(Sample<T>, fused), exact(out.extended(GLSLstd450Fma, real, {a, b, c})));
  store(offsetof(Sample<T>, quotient), exact(out.value(spv::OpFDiv, real, {a, b})));
  store(offsetof(Sample<T>, root), exact(out.extended(GLSLstd450Sqrt, real, {a})));
  store(offsetof(Sample<T>, inverse_root), exact(out.extended(GLSLstd450InverseSqrt, real, {a})));
  store(offsetof(Sample<T>, product), exact(out.value(spv::OpFMul, real, {a, c})));
  if (with_halves) {
    out.capability(spv::CapabilityFloat16);
    const Id half = out.float_type(16), pair = out.vector_type(half, 2);
    const Id both = out.value(spv::OpCompositeConstruct, pair,
                              {out.value(spv::OpFConvert, half, {a}), out.constant(spv::OpConstantNull, half)});
    store(offsetof(Sample<T>, halves), out.value(spv::OpBitcast, real, {both}));
    const Id low = out.value(spv::OpCompositeExtract, half, {out.value(spv::OpBitcast, pair, {b}), 0});
    store(offsetof(Sample<T>, widened), out.value(spv::OpFConvert, real, {low}));
  }
  out.emit(SpirvWriter::kBody, spv::OpReturn, {});
  return std::move(out).finish();
}

template <class T>
void run(const GpuInfo& info, std::vector<Sample<T>>& samples, bool with_halves) {
  Gpu& gpu = Gpu::open(info);
  const Pipeline pipeline(gpu, probe_shader<T>(info, with_halves), {}, "probe");
  const uint64_t bytes = samples.size() * sizeof samples[0];
  const Allocation memory(gpu.heap, bytes, Heap::kMapped);
  std::memcpy(memory.place.host, samples.data(), bytes);
  const auto words = std::bit_cast<std::array<uint32_t, 2>>(memory.address);
  gpu.timeline.wait(
      gpu.timeline.start([&](Batch& batch) { pipeline.dispatch(batch, words, {kSamples / kThreads, 1, 1}); }));
  std::memcpy(samples.data(), memory.place.host, bytes);
}

/// Normal numbers of all sizes, whose quotient is normal too.
template <class T>
std::vector<Sample<T>> random_samples() {
  constexpr int kMantissa = std::numeric_limits<T>::digits - 1, kLargest = 2 * std::numeric_limits<T>::max_exponent - 2,
                kApart = 20;
  std::mt19937_64 random;  // NOLINT(*-random-generator-seed, cert-msc*): every run is to give the same answer.
  const auto number = [&](Bits<T> exponent) {
    return std::bit_cast<T>(static_cast<Bits<T>>(exponent << kMantissa | random() >> (64 - kMantissa)));
  };
  std::vector<Sample<T>> samples(kSamples);
  for (Sample<T>& sample : samples) {
    const int exponent = 1 + random() % kLargest;
    sample.a = number(exponent);
    sample.b = number(std::clamp<int>(exponent - kApart + random() % (2 * kApart), 1, kLargest));
  }
  return samples;
}

/// With room to spare under OpenCL's bounds of 3 and 2 ULP, since these are only samples.
template <class T>
bool has_close_roots(const Sample<T>& sample) {
  const auto is_close = [](T got, T wanted, Bits<T> ulps) {
    if (!std::isnormal(wanted)) return std::isnan(wanted) ? std::isnan(got) : got == wanted;
    return std::bit_cast<Bits<T>>(got) - std::bit_cast<Bits<T>>(wanted) + ulps <= 2 * ulps;
  };
  const double root = std::sqrt(double{sample.a});
  return is_close(sample.root, static_cast<T>(root), 2) && is_close(sample.inverse_root, static_cast<T>(1 / root), 1);
}

struct Findings {
  bool fuses, has_exact_quotients, has_exact_roots, flushes, converts_halves, has_roots;
};

template <class T>
Findings probe(const GpuInfo& info, bool with_halves) {
  using Limits = std::numeric_limits<T>;
  const auto bits = [](T x) { return std::bit_cast<Bits<T>>(x); };
  /// Ties, subnormals and the edge of the range, each with the half that it rounds to and that half's value.
  constexpr struct {
    float value;
    uint16_t half;
    float back;
  } kHalves[] = {{0x1.002p0F, 0x3c00, 1},        {0x1.006p0F, 0x3c02, 0x1.008p0F}, {0x1.0021p0F, 0x3c01, 0x1.004p0F},
                 {0x1.8p-24F, 0x0002, 0x1p-23F}, {0x1.01p-25F, 0x0001, 0x1p-24F},  {65519, 0x7bff, 65504},
                 {65520, 0x7c00, INFINITY}};
  enum : uint8_t {
    kFused,
    kToSubnormal,
    kZero,
    kInfinite,
    kNegative,
    kFromSubnormal,
    kFusedToSubnormal,
    kFusedFromSubnormal,
    kFirstHalf,
    kFirstRandom = kFirstHalf + std::size(kHalves),
  };

  std::vector<Sample<T>> samples = random_samples<T>();
  const T step = std::ldexp(T{1}, -Limits::digits / 2 - 1);  // Its square is lost in a rounded product.
  samples[kFused] = {1 + step, 1 + step, -1 - 2 * step};
  samples[kToSubnormal] = {Limits::min(), 1, 0.5};
  samples[kFusedToSubnormal] = {Limits::min(), 0.5, 0};
  samples[kFusedFromSubnormal] = {1 / Limits::epsilon(), Limits::denorm_min(), 0};
  samples[kZero] = {0, 1};
  samples[kInfinite] = {Limits::infinity(), 1};
  samples[kNegative] = {-1, 1};
  samples[kFromSubnormal] = {Limits::denorm_min(), 1, 1 / Limits::epsilon()};
  for (size_t i = 0; i < std::size(kHalves); ++i)
    samples[kFirstHalf + i] = {kHalves[i].value, std::bit_cast<T>(bits(1) | kHalves[i].half)};
  run(info, samples, with_halves);

  Findings found{
      .fuses = samples[kFused].fused == step * step,
      .has_exact_quotients = std::all_of(samples.begin() + kFirstRandom, samples.end(),
                                         [](const Sample<T>& each) { return each.quotient == each.a / each.b; }),
      .has_exact_roots = std::all_of(samples.begin() + kFirstRandom, samples.end(),
                                     [](const Sample<T>& each) { return each.root == std::sqrt(each.a); }),
      .flushes = bits(samples[kToSubnormal].product) != bits(Limits::min()) / 2 ||
                 samples[kFromSubnormal].product != Limits::min() ||
                 // A driver may flush in `fma` alone.
                 bits(samples[kFusedToSubnormal].fused) != bits(Limits::min()) / 2 ||
                 samples[kFusedFromSubnormal].fused != Limits::min(),
      .converts_halves = with_halves};
  if (found.flushes) samples[kFromSubnormal] = samples[kZero];
  found.has_roots = std::ranges::all_of(samples, has_close_roots<T>);
  for (size_t i = 0; i < std::size(kHalves); ++i)
    found.converts_halves &=
        bits(samples[kFirstHalf + i].halves) == kHalves[i].half && samples[kFirstHalf + i].widened == kHalves[i].back;
  return found;
}

}  // namespace

void probe_gpu(GpuInfo& info) {
  using namespace protocol;
  const Allocation mapped(Gpu::open(info).heap, 1, Heap::kMapped);
  info.shares_addresses = info.shares_memory && mapped.address == reinterpret_cast<uint64_t>(mapped.place.host);
  const auto note = [&](VulkanFeature feature, bool holds) {
    info.target.features = (info.target.features & ~feature) | (holds ? feature : 0U);
  };
  const Findings single = probe<float>(info, info.target.has(kVulkanHalf));
  note(kVulkanFma, single.fuses);
  note(kVulkanExactDivision, single.has_exact_quotients && single.has_exact_roots);
  note(kVulkanQuotients, single.has_exact_quotients && !single.has_exact_roots);
  note(kVulkanRoots, single.has_roots);
  note(kVulkanHalf, single.converts_halves);
  // Unless it promises otherwise, a driver may flush floats in any operation, and the probe tries only a few.
  note(kVulkanSubnormals, !single.flushes && (info.target.float_controls >> (kKeepSubnormals + 1) & 1));
  // An atomic addition flushes subnormals on some GPUs whose other additions do not.
  note(kVulkanFloatAtomics, info.target.has(kVulkanFloatAtomics) && !info.target.has(kVulkanSubnormals));
  if (!info.target.has(kVulkanDouble)) return;
  const Findings wide = probe<double>(info, false);
  note(kVulkanFma64, wide.fuses);
  note(kVulkanExactDivision64, wide.has_exact_quotients && wide.has_exact_roots);
  note(kVulkanSubnormals64, !wide.flushes);
}

}  // namespace heddle::vulkan

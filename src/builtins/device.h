#pragma once
#include <stdint.h>  // NOLINT(modernize-deprecated-headers): there is no C++ library on the device.

/// What all device code shares. It is freestanding C++, compiled for spir64 when Heddle is built.
/// The same bitcode serves 32-bit targets, so it keeps no pointer in memory and never asks for the size of one.

/// Follows a declaration, and gives the name under which src/compiler/library finds the routine.
#define EXPORT_AS(name) asm("heddle." name)

/// Kept apart here and inlined into kernels, so that constant arguments prune it before it is ever copied.
#define STAGE [[gnu::noinline]]

/// Stays a call, which a CPU makes lane by lane.
#define SLOW_PATH [[gnu::noinline, gnu::cold]]

#define GLOBAL [[clang::address_space(1)]]
#define CONSTANT [[clang::address_space(2)]]
#define GENERIC [[clang::address_space(4)]]

namespace heddle::builtins {

template <class T, int kLanes>
using Vector [[clang::ext_vector_type(kLanes)]] = T;

template <class To, class From>
constexpr To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

/// Unlike `?:`, this evaluates both values, and so needs no branch.
template <class T>
T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

/// If the two are unordered, these give `b`, as x86's instructions do.
template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T max(T a, T b) {
  return a > b ? a : b;
}

/// A NaN becomes `low`.
template <class T>
T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

}  // namespace heddle::builtins

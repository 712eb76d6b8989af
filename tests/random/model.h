#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "random_kernel.h"

/// Each piece of a random kernel is made twice over: as OpenCL C, and as a function that does the same to this model.
namespace heddle::test {

inline constexpr uint32_t kVariables = 5;
inline constexpr uint32_t kTableWords = 8;
inline constexpr uint32_t kOutputs = 8;  // For each work-item, in each of three layouts.

struct Item {
  RandomKernel* kernel = nullptr;
  std::array<uint32_t, 3> global_id{}, local_id{};
  uint32_t id = 0, local = 0, group = 0, size = 0;  // Linear, and the group's size.
  std::array<uint32_t, kVariables> variables{};
  std::array<uint32_t, kTableWords> table{};
  std::array<uint32_t, 8> counters{};
};

struct Expression {
  std::string text;
  std::function<uint32_t(const Item&)> value;
};

enum class Flow : uint8_t { Next, Break, Continue, Goto, Return };

template <class Subject>
struct Code {
  std::string text;
  std::function<Flow(Subject&)> run;
};
using Statement = Code<Item>;
using Group = std::vector<Item>;

class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}
  uint32_t below(uint32_t limit) { return engine_() % limit; }
  uint32_t word() { return engine_(); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

/// What the code being made may refer to.
struct Scope {
  uint32_t loops = 0;          ///< Counters i0 and up.
  uint32_t uniform_loops = 0;  ///< The first of those, which are the same in all of a group.
  bool may_break = false, may_goto = false, may_return = false;
};

inline std::string literal(uint32_t value) { return std::to_string(value) + "u"; }

Expression random_expression(Dice& dice, const Scope& scope, int depth, bool uniform = false);
Expression random_condition(Dice& dice, const Scope& scope, bool uniform = false);

}  // namespace heddle::test

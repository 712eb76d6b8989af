#pragma once
#include <initializer_list>
#include <random>
#include <string>

namespace heddle::test {

class SeededDice {
 public:
  explicit SeededDice(uint32_t seed) : random_(seed) {}

  unsigned below(size_t end) { return random_() % end; }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class T>
  T one_of(std::initializer_list<T> all) {
    return all.begin()[below(all.size())];
  }
  std::string pick(std::initializer_list<const char*> all) { return one_of(all); }

 private:
  std::mt19937 random_;
};

}  // namespace heddle::test

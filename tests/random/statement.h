#pragma once
#include <functional>
#include <string>
#include <vector>

namespace heddle::test {

/// Part of a kernel. Taking away any statement of a `body` leaves the kernel valid.
struct Statement {
  std::string opening;
  std::vector<Statement> body = {};
  std::string closing = {};

  std::string text() const;
};

/// Takes statements away from `whole` for as long as it still `fails`.
void reduce(Statement& whole, const std::function<bool()>& fails);

}  // namespace heddle::test

#include "statement.h"

#include <utility>

namespace heddle::test {
namespace {

bool reduce_once(Statement& statement, const std::function<bool()>& fails) {
  bool shrank = false;
  for (size_t index = statement.body.size(); index-- > 0;) {
    const auto at = [&] { return statement.body.begin() + static_cast<std::ptrdiff_t>(index); };
    Statement taken = std::move(*at());
    statement.body.erase(at());
    const bool needed = !fails();
    shrank |= !needed || reduce_once(*statement.body.insert(at(), std::move(taken)), fails);
  }
  return shrank;
}

}  // namespace

std::string Statement::text() const {
  std::string all = opening + "\n";
  for (const Statement& inner : body) all += inner.text();
  return closing.empty() ? all : all + closing + "\n";
}

void reduce(Statement& whole, const std::function<bool()>& fails) {
  while (reduce_once(whole, fails)) continue;
}

}  // namespace heddle::test

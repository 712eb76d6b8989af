#pragma once
#include <cstddef>
#include <span>

namespace apps {

/// The processes that `mpirun` started. Without `mpirun` there is one rank, and MPI is never started.
class Ranks {
 public:
  Ranks();
  Ranks(const Ranks&) = delete;
  ~Ranks();

  size_t index() const { return index_; }
  size_t count() const { return count_; }
  bool is_root() const { return index_ == 0; }

  /// Rank r's share of `total` items is [share_start(total, r), share_start(total, r + 1)).
  size_t share_start(size_t total, size_t rank) const { return total * rank / count_; }

  void send_to_root(std::span<const std::byte> data) const;
  void receive(size_t rank, std::span<std::byte> data) const;

  /// Every rank gets the root's `value`.
  bool broadcast(bool value) const;

 private:
  int index_ = 0;
  int count_ = 1;
};

}  // namespace apps

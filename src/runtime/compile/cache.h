#pragma once
#include <optional>
#include <string>

#include "protocol/request.h"
#include "support/file.h"
#include "support/fork.h"

namespace heddle {

/// The kernel cache on disk. It is disposable: whatever cannot be read, verified or written counts as a miss.
/// An entry starts with the response's machine code, so that the dynamic loader can open it in place.
class Cache {
 public:
  /// Takes its folder from the environment as it is now.
  Cache();

  /// Empty if the cache is off, or if others could make the path lead elsewhere.
  std::string path_of(const Hash& key) const;
  std::optional<protocol::Response> find(const Hash& key) const;
  /// False if the entry could not be written.
  bool store(const Hash& key, protocol::Response& response) const;

  /// While one is held, other threads and processes wait before compiling the same thing.
  class Claim {
   public:
    Claim(const Cache& cache, const Hash& key);
    Claim(const Claim&) = delete;
    ~Claim();

   private:
    File file_;
    std::optional<ClosedOnFork> not_shared_;
  };

 private:
  bool open_folder() const;
  bool prepare_directory() const;
  void evict() const;

  std::string directory_;
  mutable File
      folder_;  ///< Once it is known to be ours alone. All access goes through it, whatever happens to its name.
};

}  // namespace heddle

#pragma once
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace heddle {

/// A running compiler. The host's `wait`, SIGCHLD and process group know nothing of it, and it ends when its socket is
/// closed. The host may close that socket and give its number to another file.
class CompilerChild {
 public:
  /// Returns 0 or an errno value.
  int start(const std::string& path);
  bool is_waiting() const;
  /// Empty if the compiler has gone.
  std::optional<std::string> exchange(std::string_view request);
  void hang_up() const;
  /// Hangs up, and says how it ended.
  std::string dismiss() const;

 private:
  bool still_has_socket() const;

  pid_t own_child_ = 0;        ///< If it could not be handed to the system, so that we must reap it.
  std::optional<int> status_;  ///< If it ended before it got going.
  int socket_ = -1;
  ino_t socket_inode_ = 0;
  bool has_greeted_ = false;
};

}  // namespace heddle

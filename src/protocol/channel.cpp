#include "protocol/channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace heddle::protocol {
namespace {

constexpr uint64_t kLargestMessage = uint64_t{1} << 31;

template <class Byte, class Transfer>
bool transfer_all(Byte* bytes, size_t size, Transfer transfer) {
  while (size > 0) {
    const ssize_t done = transfer(bytes, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    size -= done;
  }
  return true;
}

}  // namespace

bool send_message(int socket, std::string_view message) {
  const auto write = [socket](const char* bytes, size_t size) { return send(socket, bytes, size, MSG_NOSIGNAL); };
  const uint64_t size = message.size();
  return transfer_all(reinterpret_cast<const char*>(&size), sizeof size, write) &&
         transfer_all(message.data(), message.size(), write);
}

std::optional<std::string> receive_message(int socket) {
  const auto read = [socket](char* bytes, size_t size) { return recv(socket, bytes, size, 0); };
  uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, read) || size > kLargestMessage) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer_all(message.data(), size, read)) return std::nullopt;
  return message;
}

}  // namespace heddle::protocol

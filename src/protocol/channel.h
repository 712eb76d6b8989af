#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace heddle::protocol {

/// Sends one message on a stream socket. False if the peer has gone. Never raises SIGPIPE.
bool send_message(int socket, std::string_view message);

/// Waits for one message. Empty if the peer has gone.
std::optional<std::string> receive_message(int socket);

}  // namespace heddle::protocol

#pragma once

namespace heddle {

/// Starts a detached thread that takes none of the host's signals. False if the system has no room for it.
bool start_thread(void* (*body)(void*), void* argument);

}  // namespace heddle

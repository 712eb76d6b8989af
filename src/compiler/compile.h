#pragma once
#include "protocol/request.h"

namespace heddle::compiler {

/// The whole compiler. It changes the process's working directory to the request's.
protocol::Response answer(const protocol::Request& request);

}  // namespace heddle::compiler

#pragma once
#include "devices/cuda/driver.h"
#include "runtime/commands/transfer.h"

/// Puts copies and fills of boxes in a stream, at addresses that are already acquired. These need a Scope, and throw
/// Error.
namespace heddle::cuda {

void copy_box(StreamHandle stream, const Copy& copy, uint64_t to, uint64_t from);
void fill_box(StreamHandle stream, const Fill& fill, uint64_t to);

}  // namespace heddle::cuda

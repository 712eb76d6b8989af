#pragma once
#include "runtime/gl/shared_object.h"

namespace heddle::gl {

/// The size of a buffer. For a job of the hidden context. Throws Error if there is no such buffer.
uint64_t buffer_size(const Api& gl, Name buffer);

/// A storage that stands for a range of a buffer. Kernels work on GL's own bytes where those can be mapped.
Ref<Storage> share_buffer(std::shared_ptr<HiddenContext> hidden, const Origin& origin, Name buffer, ByteRange range);

}  // namespace heddle::gl

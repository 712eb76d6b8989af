#pragma once
#include <memory>

#include "devices/cuda/session.h"
#include "runtime/base/gl_import.h"

/// CUDA's own access to OpenGL objects, by which their bytes stay on the card. Both need a GL context current.
namespace heddle::cuda {

bool draws_current_gl_context(int device);

/// NULL if CUDA cannot reach the object: another device draws it, or CUDA lacks its type or format.
std::unique_ptr<GlImport> import_gl(int device, Session& session, const GlObjectName& object);

}  // namespace heddle::cuda

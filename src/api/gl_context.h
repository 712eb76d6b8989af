#pragma once
#include "api/call.h"
#include "runtime/gl/share_group.h"

namespace heddle::api {

bool is_gl_property(cl_context_properties name);
/// Joins the share group that a context's properties name. NULL if they name none. Throws Error.
std::shared_ptr<gl::ShareGroup> join_share_group(std::span<const cl_context_properties> properties);
/// Throws Error unless the context was made from a GL context.
gl::ShareGroup& share_group_of(const Context& context);

}  // namespace heddle::api

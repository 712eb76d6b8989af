#pragma once
#include "runtime/commands/operation.h"
#include "runtime/gl/shared_object.h"

/// Hands memory objects, each of which has a SharedObject, from GL to OpenCL and back.
namespace heddle::gl {

/// Throws Error if one is deleted or changed, or its context is lost.
void verify_objects(const std::vector<Ref<Memory>>& objects);

/// NULL if there are no objects.
Ref<const Operation> acquire_objects(std::vector<Ref<Memory>> objects);
Ref<const Operation> release_objects(std::vector<Ref<Memory>> objects);

}  // namespace heddle::gl

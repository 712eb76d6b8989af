#pragma once
#include "runtime/programs/kernel.h"

namespace heddle::api {

inline uint64_t sub_group_size(const Kernel::Instance& instance) {
  const uint32_t required = instance.info->required_sub_group_size;
  return required != 0 ? required : instance.executable->device().properties().sub_group_size;
}

}  // namespace heddle::api

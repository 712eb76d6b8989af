#pragma once
#include <vector>

#include "common/compute.h"
#include "fft/problem.h"

namespace apps {

/// What --compare does with the rows in `input`.
void compare_devices(const std::vector<Complex>& input, const Problem& problem, const cl::Device& subject);

}  // namespace apps

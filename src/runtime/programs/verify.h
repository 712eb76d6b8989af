#pragma once
#include "runtime/programs/launch.h"

namespace heddle {

/// For `--verify`: an operation that runs the prepared launch, but now and then first runs each of its plans and the
/// reference on copies of its memory, and reports where they differ. `asked` is the range as the program gave it.
Ref<const Operation> with_verification(Ref<KernelLaunch> launch, const Range& asked);

}  // namespace heddle

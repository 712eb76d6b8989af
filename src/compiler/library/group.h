#pragma once

namespace heddle::compiler {

/// Metadata on a ballot or a shuffle that the spec requires every work-item of the sub-group to reach.
inline constexpr const char* kWholeSubGroup = "heddle.whole-sub-group";

}  // namespace heddle::compiler

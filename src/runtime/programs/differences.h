#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

/// Words the first difference between two results for an argument of a type such as "float4*": which element, and
/// both values. Two NaNs count as equal, and the padding of a vector of three does not count.
std::optional<std::string> first_difference(std::string_view type_name, std::string_view got, std::string_view wanted);

}  // namespace heddle

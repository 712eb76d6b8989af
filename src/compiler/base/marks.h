#pragma once

/// The kinds of metadata by which one stage leaves word for another.
namespace heddle::compiler {

/// On the program's own variables, with their names. The built-ins' variables are not checked.
inline constexpr const char* kVariableName = "heddle.variable";
/// On the value that a variable has before it is first assigned.
inline constexpr const char* kUnassigned = "heddle.unassigned";
/// On the stores that a block copy became.
inline constexpr const char* kPartOfCopy = "heddle.copy";
/// On a store that may bypass the caches.
inline constexpr const char* kMayStream = "heddle.may-stream";

}  // namespace heddle::compiler

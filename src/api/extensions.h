#pragma once
#include <span>
#include <string_view>

/// Entry points that an application finds by name.
namespace heddle::api {

struct ExtensionFunction {
  std::string_view name;
  void* address;
};

template <class Function>
ExtensionFunction extension_function(std::string_view name, Function* function) {
  return {name, reinterpret_cast<void*>(function)};
}

std::span<const ExtensionFunction> command_buffer_functions();
std::span<const ExtensionFunction> host_variable_functions();
std::span<const ExtensionFunction> unified_memory_functions();

}  // namespace heddle::api

#pragma once
#include <filesystem>
#include <string_view>

/// Finds Heddle's other parts relative to this command, so that the build folder and any installed tree work anywhere.
namespace heddle::command {

std::filesystem::path find_driver();

/// `name` is a program of apps/, or "compiler".
std::filesystem::path find_program(std::string_view name);

}  // namespace heddle::command

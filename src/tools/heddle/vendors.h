#pragma once
#include <string>
#include <vector>

/// Tells the ICD loader, through this process's environment, which drivers to load.
namespace heddle::command {

struct Vendor {
  std::string source;  ///< The .icd file, or the variable that names the library.
  std::string library;
};

/// Where the loader looks for .icd files now.
std::string vendors_location();

/// The drivers that the loader would load now, less any copy of Heddle.
std::vector<Vendor> other_vendors();

/// Makes the loader load the Heddle that belongs to this command, and `others`.
void select_vendors(const std::vector<Vendor>& others);

}  // namespace heddle::command

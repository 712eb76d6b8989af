// Build and link options: each text is taken, or refused with a reason.
#include "compiler/frontend/options.h"

#include "fuzz.h"

void try_input(std::string_view input) {
  using namespace heddle::compiler;
  for (const OptionSet set : {OptionSet::Compile, OptionSet::Link}) {
    auto options = parse_options(input, set);
    if (options)
      expect((options->standard.empty() || options->standard.starts_with("CL")) &&
             !(options->create_library && set == OptionSet::Compile));
    else
      expect(!toString(options.takeError()).empty());
  }
}

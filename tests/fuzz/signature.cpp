// Mangled names, which a program can choose.
#include "compiler/library/signature.h"

#include "fuzz.h"

void try_input(std::string_view input) {
  if (const auto signature = heddle::compiler::library::parse_signature(input))
    expect(input.find(signature->name) != std::string_view::npos && signature->parameters.size() <= input.size());
}

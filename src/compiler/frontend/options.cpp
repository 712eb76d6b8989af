#include "compiler/frontend/options.h"

#include <llvm/ADT/StringExtras.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr StringLiteral kStandards[] = {"CL1.0", "CL1.1", "CL1.2",    "CL2.0",    "CL3.0",
                                        "CL3.1", "CLC++", "CLC++1.0", "CLC++2021"};

// Valid when linking too.
constexpr StringLiteral kMathOptions[] = {"-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
                                          "-cl-finite-math-only", "-cl-fast-relaxed-math"};
constexpr StringLiteral kForwarded[] = {"-cl-single-precision-constant", "-cl-mad-enable", "-w"};

// Hints that change nothing here, and what programs pass out of habit from other drivers.
constexpr StringLiteral kIgnored[] = {"-cl-kernel-arg-info", "-cl-strict-aliasing", "-cl-no-subgroup-ifp",
                                      "-fno-bin-llvmir",     "-fno-bin-amdil",      "-fno-bin-source",
                                      "-profiling",          "-gline-tables-only"};
constexpr StringLiteral kVendorPrefixes[] = {"-cl-nv-", "-cl-intel-", "-cl-arm-"};

/// Splits at white space outside double quotes. \" is a quote that stays.
Expected<std::vector<std::string>> split_words(StringRef text) {
  std::vector<std::string> words;
  bool quoted = false, in_word = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (isSpace(text[i]) && !quoted) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (text.substr(i).starts_with("\\\"") || text.substr(i).starts_with("\\ "))
      words.back() += text[++i];
    else if (text[i] == '"')
      quoted = !quoted;
    else
      words.back() += text[i];
  }
  if (quoted) return failure("the build options have a double quote that is never closed");
  return words;
}

bool asks_to_optimise(StringRef word) { return word == "-O1" || word == "-O2" || word == "-O3"; }

bool apply_shared(StringRef word, BuildOptions& options) {
  if (word == "-cl-denorms-are-zero") {
    options.code.denormals_are_zero = true;
  } else if (is_contained(kMathOptions, word)) {
    options.clang_arguments.push_back(word.str());
    options.code.relaxed_math |= word == "-cl-fast-relaxed-math" || word == "-cl-unsafe-math-optimizations";
  } else if (any_of(kVendorPrefixes, [&](StringRef prefix) { return word.starts_with(prefix); })) {
    options.warnings += ("warning: ignoring another vendor's option '" + word + "'\n").str();
  } else {
    return is_contained(kIgnored, word) || asks_to_optimise(word);
  }
  return true;
}

bool apply_compile(StringRef word, BuildOptions& options) {
  if (word == "-cl-opt-disable" || word == "-O0")
    options.code.optimise = false;
  else if (word == "-cl-fp32-correctly-rounded-divide-sqrt")
    options.code.correctly_rounded_divide_sqrt = true;
  else if (word == "-cl-uniform-work-group-size")
    options.uniform_groups = true;
  else if (word == "-g")
    options.debug_info = true;
  else if (is_contained(kForwarded, word) || (word.starts_with("-W") && word.size() > 2))
    options.clang_arguments.push_back(word.str());
  else
    return false;
  return true;
}

}  // namespace

Expected<BuildOptions> parse_options(StringRef text, OptionSet set) {
  auto words = split_words(text);
  if (!words) return words.takeError();
  BuildOptions options;
  const bool compiling = set == OptionSet::Compile;
  bool link_options_enabled = false;
  for (size_t i = 0; i < words->size(); ++i) {
    StringRef word = (*words)[i];
    if (word.empty() || apply_shared(word, options) || (compiling && apply_compile(word, options))) continue;
    if (compiling && (word.starts_with("-D") || word.starts_with("-I") || word.starts_with("-U"))) {
      if (word.size() == 2 && ++i == words->size()) return failure("the option '" + word + "' needs a value");
      options.clang_arguments.push_back(word.take_front(2).str());
      options.clang_arguments.push_back(word.size() == 2 ? (*words)[i] : word.drop_front(2).str());
    } else if (compiling && word.consume_front("-cl-std=")) {
      options.standard = word.upper();
      if (!is_contained(kStandards, options.standard))
        return failure("'-cl-std=" + word + "' is not one of " + join(ArrayRef(kStandards), ", "));
    } else if (compiling && word == "-s" && i + 1 < words->size()) {
      ++i;  // Intel's name for the source in a debugger.
    } else if (compiling && word == "-x" && i + 1 < words->size() && is_contained({"cl", "clc++"}, (*words)[i + 1])) {
      if ((*words)[++i] != "cl" && !options.standard.starts_with("CLC++")) options.standard = "CLC++";
    } else if (!compiling && word == "-create-library") {
      options.create_library = true;
    } else if (!compiling && word == "-enable-link-options") {
      link_options_enabled = true;
    } else {
      return failure("unknown " + Twine(compiling ? "build" : "link") + " option '" + word + "'");
    }
  }
  // A debugger can follow one work-item, but not lanes of them.
  if (options.debug_info && none_of(*words, asks_to_optimise)) options.code.optimise = false;
  if (link_options_enabled && !options.create_library) return failure("'-enable-link-options' needs '-create-library'");
  return options;
}

}  // namespace heddle::compiler

#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/features.h"
#include "protocol/launch_class.h"
#include "protocol/module.h"
#include "support/hash.h"

/// The compiler is a function from a Request to a Response. `heddle-compiler --serve` reads requests from a stream
/// socket on descriptor 3 and answers each there, until the socket closes or it has been idle for kIdleSeconds.
/// It first sends one byte, to show that it has started. A message is its length (8 bytes) and then its encoding.
namespace heddle::protocol {

inline constexpr int kCompilerSocket = 3;
inline constexpr int kIdleSeconds = 10;
inline constexpr uint32_t kProtocolVersion = 3;

enum class Action : uint8_t {
  Build,     ///< input, options -> an executable module. With modules[0] instead of input, finishes that object.
  Compile,   ///< input, options, headers -> an object module
  Link,      ///< modules, options -> an executable, or a library with -create-library
  Inspect,   ///< SPIR-V input -> spec_constants (each value is zeros of the right size), or Failed if invalid
  Generate,  ///< modules[0].ir, kernel, launch_class -> code
  Describe,  ///< modules[0].ir -> module.kernels
};

enum class Language : uint8_t { Source, SpirV };
enum class Output : uint8_t { Code, LlvmText, Assembly };

struct Header {
  std::string name;
  std::string text;
  template <class Archive>
  void fields(Archive& archive) {
    archive(name, text);
  }
};

struct SpecConstant {
  uint32_t id = 0;
  std::string value;
  template <class Archive>
  void fields(Archive& archive) {
    archive(id, value);
  }
};

struct Request {
  uint32_t version = kProtocolVersion;
  Action action = Action::Build;
  /// "host", a processor of compiler/targets/cpu/machine.cpp, or "sm_" and a compute capability.
  std::string target = "host";
  std::string options;    ///< As the application gave them.
  std::string directory;  ///< Relative paths start here.
  Language language = Language::Source;
  std::string input;
  std::string input_name = "<source>";
  std::vector<Header> headers;
  std::vector<SpecConstant> spec_constants;
  std::vector<Module> modules;
  std::string kernel;
  LaunchClass launch_class;
  Output output = Output::Code;  ///< Other forms come back as text in code.image.
  bool line_tables = false;      ///< Keep source positions in the module, for remarks and checked mode.
  bool explain = false;          ///< Generate: put the vectoriser's remarks in the log.
  Features features;             ///< Of the device. Generate needs none.
  std::string stages;            ///< Generate: see compiler::StageControls.
  uint32_t seconds = 0;          ///< Of processor time, after which the compiler gives up. 0 for no limit.
  /// For "host": LLVM's names of what the driver's processor offers, which under an emulator is not the compiler's.
  std::vector<std::string> cpu_features;
  LaunchScale scale;     ///< Generate: if it has items, a draft will do where a launch of this scale is brief.
  bool profile = false;  ///< Generate: give the code notes that have its source, and the line of each address.
  uint32_t cores = 1;    ///< Generate: how many the compiler may use. That changes only how long it takes.

  template <class Archive>
  void fields(Archive& archive) {
    archive(version, action, target, options, directory, language, input, input_name, headers, spec_constants, modules,
            kernel, launch_class, output, line_tables, explain, features, stages, seconds, cpu_features, scale, profile,
            cores);
  }
};

/// A file that the compiler read or looked for. A cached response holds while all of these do.
struct Dependency {
  std::string path;  ///< If relative, to the request's directory.
  bool exists = false;
  Hash hash;
  template <class Archive>
  void fields(Archive& archive) {
    archive(path, exists, hash);
  }
};

enum class Status : uint8_t { Ok, InvalidOptions, Failed };

struct Response {
  Status status = Status::Failed;
  std::string log;
  Module module;
  KernelCode code;
  std::vector<SpecConstant> spec_constants;
  std::vector<Dependency> dependencies;
  bool cacheable = true;  ///< False if the source used __TIME__ or the like.

  template <class Archive>
  void fields(Archive& archive) {
    archive(status, log, module, code, spec_constants, dependencies, cacheable);
  }
};

}  // namespace heddle::protocol

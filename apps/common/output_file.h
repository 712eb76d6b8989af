#pragma once
#include <cstdio>
#include <string>

namespace apps {

/// A file that replaces `path` only once it is whole. A program has one at a time.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  FILE* stream() const { return stream_; }
  void write(const void* data, size_t bytes);
  void commit();

  /// Reports that a write to stream() failed, with errno as the cause.
  [[noreturn]] void fail_to_write() const;

 private:
  std::string path_;
  std::string target_;  ///< `path_` after symbolic links.
  FILE* stream_ = nullptr;
};

}  // namespace apps

#pragma once
#include <llvm/Support/VirtualFileSystem.h>

#include <vector>

#include "protocol/request.h"

namespace heddle::compiler {

/// Folders that exist only in memory: Clang's own header, and the headers given to clCompileProgram.
inline constexpr const char* kSystemFolder = "/<heddle>";
inline constexpr const char* kHeaderFolder = "/<headers>";

/// The files that a compilation sees. Each look at the real disk is added to `dependencies`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> source_files(const protocol::Request& request,
                                                             std::vector<protocol::Dependency>& dependencies);

}  // namespace heddle::compiler

#include "compiler/vectorize/rewrite/linear_ids.h"

#include <llvm/IR/IRBuilder.h>

namespace heddle::compiler {
using namespace llvm;

void derive_ids_from_item(Function& region, const protocol::LaunchClass& launch) {
  IRBuilder<> builder(&region.getEntryBlock().front());
  Value* rest = region.getArg(kItem);
  for (unsigned d = 0; d < 3; ++d) {
    Value* size =
        launch.local_size[d] ? builder.getInt32(launch.local_size[d]) : cast<Value>(region.getArg(kLocalSize + d));
    const bool is_last = d == 2 || d + 1 == launch.dimensions;
    Value* id = is_last ? rest : builder.CreateURem(rest, size);
    rest = is_last ? builder.getInt32(0) : builder.CreateUDiv(rest, size);
    region.getArg(kLocalId + d)->replaceAllUsesWith(id);
    Argument* global = region.getArg(kGlobalId + d);
    auto* sum = builder.Insert(BinaryOperator::CreateNUWAdd(global, builder.CreateZExt(id, global->getType())));
    global->replaceUsesWithIf(sum, [&](const Use& use) { return use.getUser() != sum; });
  }
}

}  // namespace heddle::compiler

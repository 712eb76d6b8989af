#include "compiler/passes/parameters.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

Function* with_parameters(Function& function, ArrayRef<Type*> types) {
  SmallVector<Type*> all(function.getFunctionType()->params());
  append_range(all, types);
  Function* result = Function::Create(FunctionType::get(function.getReturnType(), all, false), function.getLinkage(),
                                      "", function.getParent());
  result->copyAttributesFrom(&function);
  result->copyMetadata(&function, 0);
  result->takeName(&function);
  result->splice(result->begin(), &function);
  for (auto [before, after] : zip_first(function.args(), result->args())) before.replaceAllUsesWith(&after);
  return result;
}

}  // namespace

void append_parameters(MutableArrayRef<Function*> functions, ArrayRef<Type*> types,
                       function_ref<SmallVector<Value*>(IRBuilderBase&)> first_call) {
  const SmallVector<Function*> originals(functions);
  for (Function*& function : functions) function = with_parameters(*function, types);
  const SmallPtrSet<const Function*, 16> extended(functions.begin(), functions.end());
  for (const auto [original, function] : zip(originals, functions)) {
    for (User* user : make_early_inc_range(original->users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (!call) continue;
      IRBuilder<> builder(call);
      SmallVector<Value*> arguments(call->args());
      if (Function* caller = call->getFunction(); extended.contains(caller))
        append_range(arguments, make_pointer_range(drop_begin(caller->args(), caller->arg_size() - types.size())));
      else
        arguments.append(first_call(builder));
      CallInst* longer = builder.CreateCall(function, arguments);
      longer->setAttributes(call->getAttributes());
      call->replaceAllUsesWith(longer);
      call->eraseFromParent();
    }
    original->replaceAllUsesWith(function);
    original->eraseFromParent();
  }
}

bool is_launch_query(const Function& callee) {
  using enum Primitive;
  const auto primitive = primitive_of(callee);
  return primitive && (is_per_dimension(*primitive) ||
                       is_contained({WorkDim, SubGroupMaxSize, SubGroupLane, PrintfBuffer, Globals}, *primitive));
}

void pass_queries_to_callees(Function& kernel) {
  using Query = std::pair<Function*, Value*>;  // The primitive, and its dimension if it has one.
  MapVector<Query, SmallVector<CallInst*>> queries;
  SetVector<Function*> askers;
  for (Function& primitive : make_filter_range(*kernel.getParent(), is_launch_query))
    for (User* user : primitive.users())
      if (auto* call = cast<CallInst>(user); call->getFunction() != &kernel) {
        queries[{&primitive, call->arg_empty() ? nullptr : cast<Constant>(call->getArgOperand(0))}].push_back(call);
        askers.insert(call->getFunction());
      }
  for (size_t next = 0; next < askers.size(); ++next)
    for (User* user : askers[next]->users())
      if (auto* call = dyn_cast<CallInst>(user); call && call->getFunction() != &kernel)
        askers.insert(call->getFunction());

  const auto types = map_to_vector(queries, [](const auto& query) { return query.first.first->getReturnType(); });
  auto functions = askers.takeVector();
  append_parameters(functions, types, [&](IRBuilderBase& builder) {
    SmallVector<Value*> answers;
    for (const auto& [primitive, dimension] : make_first_range(queries))
      answers.push_back(builder.CreateCall(primitive, dimension ? ArrayRef(dimension) : ArrayRef<Value*>()));
    return answers;
  });
  for (const auto& [index, query] : enumerate(queries))
    for (CallInst* call : query.second) {
      call->replaceAllUsesWith(call->getFunction()->getArg(call->getFunction()->arg_size() - queries.size() + index));
      call->eraseFromParent();
    }
}

}  // namespace heddle::compiler

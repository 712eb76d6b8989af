#pragma once
#include "compiler/library/body.h"

/// The tables of built-ins, one for each file of this folder, and what those files share.
namespace heddle::compiler::library {

Family atomic_functions();
Family common_functions();
Family conversions();
Family enqueue_functions();
Family geometric_functions();
Family group_functions();
Family image_functions();
Family integer_functions();
Family intel_sub_group_functions();
Family math_functions();
Family pipe_functions();
Family relational_functions();
Family work_item_functions();

/// As i32.
Value* local_linear_id(Body& body);
Value* local_linear_size(Body& body);
Value* sub_group_id(Body& body);
Value* sub_group_count(Body& body);
Value* sub_group_size(Body& body);

/// The value of one lane of this sub-group, or of one work-item of this group. It may have any type.
Value* sub_group_shuffle(Body& body, Value* value, Value* lane);
Value* work_group_broadcast(Body& body, Value* value, Value* is_source);

/// min() or max() of two values of the first parameter's kind. If they are unordered, a CPU gives `b`.
Value* minimum(Body& body, Value* a, Value* b);
Value* maximum(Body& body, Value* a, Value* b);

Value* integer_dot(Body& body);
Value* square_root(Body& body, Value* x);
Value* reciprocal_square_root(Body& body, Value* x);

/// double to half, rounded once, with the instructions that every target has.
Value* double_to_half(Body& body, Value* x);

/// Replaces a call of printf with code that appends a record (protocol/printf_format.h) to the launch's buffer.
void lower_printf(Body& body, llvm::CallInst& call);

}  // namespace heddle::compiler::library

// The calls that Clang makes of pipe functions, in terms of src/builtins/pipe.cpp. A reservation is a 64-bit integer
// there and a pointer in the program.
#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

using builtins::Part;

Value* is_writer(Body& b) { return b.getInt32(b.name().contains("write") ? 1 : 0); }
bool is_narrow(Body& b) { return b.size_type()->getBitWidth() < 64; }

Value* reservation_argument(Body& b) {
  Value* id = b.CreatePtrToInt(b.argument(1), b.size_type());
  return is_narrow(b) ? b.call(Part::Pipe, "pipe_unpack", {b.argument(0), id}) : id;
}

Value* reservation_result(Body& b, Value* reservation) {
  return b.CreateIntToPtr(is_narrow(b) ? b.call(Part::Pipe, "pipe_pack", {b.argument(0), reservation}) : reservation,
                          b.result_type());
}

Value* count_argument(Body& b) {
  return is_narrow(b) ? b.call(Part::Pipe, "pipe_packable_count", {b.argument(0), b.argument(1)}) : b.argument(1);
}

Value* reserve(Body& b, Value* count) {
  return b.call(Part::Pipe, "pipe_reserve", {b.argument(0), is_writer(b), count});
}

Value* commit(Body& b, Value* reservation) {
  return b.call(Part::Pipe, "pipe_commit", {b.argument(0), is_writer(b), reservation});
}

Value* move_packet(Body& b, Value* reservation, Value* index, Value* packet) {
  return b.call(Part::Pipe, "pipe_move", {b.argument(0), is_writer(b), reservation, index, packet});
}

Value* move_one(Body& b) {
  Value* reservation = reserve(b, b.getInt32(1));
  Value* status = move_packet(b, reservation, b.getInt32(0), b.argument(1));
  commit(b, reservation);
  return status;
}

bool for_work_group(const Body& b) { return b.name().starts_with("__work_group"); }

Value* is_leader(Body& b) {
  return b.CreateIsNull(for_work_group(b) ? local_linear_id(b) : b.primitive(Primitive::SubGroupLane));
}

Value* reserve_together(Body& b) {
  Value* leads = is_leader(b);
  Value* own = b.choose(leads, [&] { return reserve(b, count_argument(b)); }, [&] { return b.getInt64(0); });
  Value* shared = for_work_group(b) ? work_group_broadcast(b, own, leads) : sub_group_shuffle(b, own, b.getInt32(0));
  return reservation_result(b, shared);
}

Value* commit_together(Body& b) {
  b.primitive(for_work_group(b) ? Primitive::Barrier : Primitive::SubGroupBarrier);
  b.when(is_leader(b), [&] { commit(b, reservation_argument(b)); });
  return nullptr;
}

Value* move_reserved(Body& b) { return move_packet(b, reservation_argument(b), b.argument(2), b.argument(3)); }

Value* is_valid(Body& b) {
  Value* id = b.CreateSExt(b.CreatePtrToInt(b.argument(0), b.size_type()), b.getInt64Ty());
  return b.CreateZExt(b.call(Part::Pipe, "pipe_is_valid", {id}), b.result_type());
}

constexpr Builtin kTable[] = {
    {"__read_pipe_2", 2, move_one},
    {"__write_pipe_2", 2, move_one},
    {"__read_pipe_4", 4, move_reserved},
    {"__write_pipe_4", 4, move_reserved},
    {"__reserve_*", 2, [](Body& b) { return reservation_result(b, reserve(b, count_argument(b))); }},
    {"__commit_*", 2, [](Body& b) { return commit(b, reservation_argument(b)); }},
    {"__work_group_reserve_*", 2, reserve_together},
    {"__sub_group_reserve_*", 2, reserve_together},
    {"__work_group_commit_*", 2, commit_together},
    {"__sub_group_commit_*", 2, commit_together},
    {"__get_pipe_num_packets_*", 1, [](Body& b) { return b.call(Part::Pipe, "pipe_packets", {b.argument(0)}); }},
    {"__get_pipe_max_packets_*", 1, [](Body& b) { return b.call(Part::Pipe, "pipe_capacity", {b.argument(0)}); }},
    {"is_valid_reserve_id", 1, is_valid},
};

}  // namespace

Family pipe_functions() { return kTable; }

}  // namespace heddle::compiler::library

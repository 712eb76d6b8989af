// A pipe is a ring of packets. Nothing here waits, because a work-item may share its thread with the one that it
// would wait for.
#include "builtins/device.h"
#include "protocol/launch_abi.h"

namespace heddle::builtins {
namespace {

/// Counts of packets since the pipe was made.
struct End {
  uint64_t reserved;
  uint64_t committed;
  uint64_t published;  ///< All reservations up to here are committed, so the other end may use them.
};

struct Pipe {
  uint32_t packet_size;
  uint32_t capacity;
  End ends[2];  ///< The readers', then the writers'.
};
static_assert(sizeof(Pipe) <= sizeof(protocol::PipeHeader));

/// A reservation is its first slot, with its length in the high word. This is CLK_NULL_RESERVE_ID.
constexpr uint64_t kNoReservation = ~uint64_t{0};

uint64_t read(const uint64_t GLOBAL& count) { return __atomic_load_n(&count, __ATOMIC_SEQ_CST); }

}  // namespace

// Pipe has internal linkage, so the routines take untyped pointers.
uint64_t reserve(void GLOBAL* memory, uint32_t writer, uint32_t count) EXPORT_AS("pipe_reserve");
void commit(void GLOBAL* memory, uint32_t writer, uint64_t reservation) EXPORT_AS("pipe_commit");
int move(void GLOBAL* memory, uint32_t writer, uint64_t reservation, uint32_t index, char GENERIC* packet)
    EXPORT_AS("pipe_move");
bool is_valid(uint64_t reservation) EXPORT_AS("pipe_is_valid");
uint32_t packets(void GLOBAL* memory) EXPORT_AS("pipe_packets");
uint32_t capacity(void GLOBAL* memory) EXPORT_AS("pipe_capacity");
uint32_t packable_count(void GLOBAL* memory, uint32_t count) EXPORT_AS("pipe_packable_count");
uint32_t pack(void GLOBAL* memory, uint64_t reservation) EXPORT_AS("pipe_pack");
uint64_t unpack(void GLOBAL* memory, uint32_t id) EXPORT_AS("pipe_unpack");

SLOW_PATH uint64_t reserve(void GLOBAL* memory, uint32_t writer, uint32_t count) {
  auto* pipe = static_cast<Pipe GLOBAL*>(memory);
  uint64_t GLOBAL& reserved = pipe->ends[writer].reserved;
  uint64_t start = read(reserved);
  while (count > 0 && start + count <= read(pipe->ends[1 - writer].published) + uint64_t{writer} * pipe->capacity)
    if (__atomic_compare_exchange_n(&reserved, &start, start + count, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
      return start % pipe->capacity | uint64_t{count} << 32;
  return kNoReservation;
}

SLOW_PATH void commit(void GLOBAL* memory, uint32_t writer, uint64_t reservation) {
  if (!is_valid(reservation)) return;
  End GLOBAL& end = static_cast<Pipe GLOBAL*>(memory)->ends[writer];
  const uint64_t committed = __atomic_add_fetch(&end.committed, reservation >> 32, __ATOMIC_SEQ_CST);
  if (committed == read(end.reserved)) __atomic_fetch_max(&end.published, committed, __ATOMIC_SEQ_CST);
}

SLOW_PATH int move(void GLOBAL* memory, uint32_t writer, uint64_t reservation, uint32_t index, char GENERIC* packet) {
  if (!is_valid(reservation) || index >= reservation >> 32) return -1;
  const auto* pipe = static_cast<Pipe GLOBAL*>(memory);
  const uint32_t size = pipe->packet_size;
  const uint64_t slot = ((reservation & UINT32_MAX) + index) % pipe->capacity;
  char GLOBAL* stored = static_cast<char GLOBAL*>(memory) + sizeof(protocol::PipeHeader) + slot * size;
  for (uint32_t i = 0; i < size; i++)
    if (writer != 0)
      stored[i] = packet[i];
    else
      packet[i] = stored[i];
  return 0;
}

bool is_valid(uint64_t reservation) { return reservation != kNoReservation; }

uint32_t packets(void GLOBAL* memory) {
  const auto* pipe = static_cast<Pipe GLOBAL*>(memory);
  const uint64_t taken = read(pipe->ends[0].reserved);
  return static_cast<uint32_t>(read(pipe->ends[1].reserved) - taken);
}

uint32_t capacity(void GLOBAL* memory) { return static_cast<Pipe GLOBAL*>(memory)->capacity; }

// A 32-bit reserve_id_t has the first slot in as many bits as the capacity takes, and the length in the rest.
static uint32_t slot_bits(void GLOBAL* memory) { return 32 - __builtin_clz(capacity(memory)); }

/// A length that the id has no room for becomes 0, which cannot be reserved.
uint32_t packable_count(void GLOBAL* memory, uint32_t count) {
  return uint64_t{count} << slot_bits(memory) <= UINT32_MAX ? count : 0;
}

uint32_t pack(void GLOBAL* memory, uint64_t reservation) {
  return static_cast<uint32_t>(reservation | reservation >> 32 << slot_bits(memory));
}

uint64_t unpack(void GLOBAL* memory, uint32_t id) {
  const uint64_t count = uint64_t{id} >> slot_bits(memory);
  return id == UINT32_MAX ? kNoReservation : (id - (count << slot_bits(memory))) | count << 32;
}

}  // namespace heddle::builtins

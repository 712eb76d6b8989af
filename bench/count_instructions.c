// A plugin for qemu-user. Whenever the guest calls getppid(), it prints how many instructions all its threads have run
// since the last call, and how many of those were NEON arithmetic in ARM's 32-bit encoding. `instructions` uses it.
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

// Debian has no header for qemu's plugins. These are from version 1 of their interface.
struct Block;
struct Instruction;
const int qemu_plugin_version = 1;
size_t qemu_plugin_tb_n_insns(const struct Block*);
struct Instruction* qemu_plugin_tb_get_insn(const struct Block*, size_t);
size_t qemu_plugin_insn_size(const struct Instruction*);
const void* qemu_plugin_insn_data(const struct Instruction*);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct Block*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct Block*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t, void (*)(uint64_t, unsigned, int64_t, int64_t));

enum { kGetppid = 64, kNeonPrefix = 0x79, kCountBits = 32 };

// All instructions in the low half, and NEON's in the high half.
static _Atomic uint64_t counts;

static void on_run(unsigned, void* own) { counts += (uint64_t)own; }

static void on_translation(uint64_t, struct Block* block) {
  uint64_t own = qemu_plugin_tb_n_insns(block);
  for (size_t i = own; i-- > 0;) {
    const struct Instruction* instruction = qemu_plugin_tb_get_insn(block, i);
    uint32_t word = 0;
    if (qemu_plugin_insn_size(instruction) == sizeof word)
      memcpy(&word, qemu_plugin_insn_data(instruction), sizeof word);
    own += (uint64_t)(word >> 25 == kNeonPrefix) << kCountBits;
  }
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_run, 0, (void*)own);
}

static void on_system_call(uint64_t, unsigned, int64_t number, int64_t) {
  if (number != kGetppid) return;
  const uint64_t both = atomic_exchange(&counts, 0);
  fprintf(stderr, "instructions %" PRIu32 " %" PRIu64 "\n", (uint32_t)both, both >> kCountBits);
}

int qemu_plugin_install(uint64_t id, const void*, int, char**) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, on_system_call);
  return 0;
}

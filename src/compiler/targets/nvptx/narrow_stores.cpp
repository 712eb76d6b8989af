#include "compiler/targets/nvptx/narrow_stores.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// By the names that LLVM gives. Zero for anything else.
unsigned register_bits(StringRef operand) {
  const StringRef prefix = operand.rtrim("0123456789");
  return prefix == "%rd" ? 64 : prefix == "%r" ? 32 : prefix == "%rs" ? 16 : 0;
}

/// How many bits a store takes from each register. Zero for anything else.
unsigned source_bits(StringRef opcode) {
  if (!opcode.starts_with("st.")) return 0;
  const StringRef type = opcode.rsplit('.').second;
  unsigned bits = 0;
  return type.size() > 1 && StringRef("bus").contains(type[0]) && !type.drop_front().getAsInteger(10, bits) ? bits : 0;
}

void rewrite(StringRef line, raw_ostream& out) {
  const unsigned bits = source_bits(getToken(line).first);
  if (bits == 0) return void(out << line);
  // The first operand is the address.
  size_t done = line.find(',');
  std::string masks, instruction = line.take_front(done).str();
  for (unsigned count = 0; done < line.size();) {
    const size_t end = std::min(line.find_first_of(",;{} \t", done + 1), line.size());
    const StringRef operand = line.slice(done + 1, end);
    instruction += line[done];
    done = end;
    const unsigned width = register_bits(operand);
    const std::string name = width > bits ? "%low" + std::to_string(count++) : operand.str();
    instruction += name;
    if (width > bits)
      raw_string_ostream(masks) << ".reg .b" << width << " " << name << "; and.b" << width << " " << name << ", "
                                << operand << ", " << maskTrailingOnes<uint64_t>(bits) << ";";
  }
  if (masks.empty())
    out << line;
  else
    out << "\t{ " << masks << "\n" << instruction << "\n\t}";
}

}  // namespace

std::string mask_narrow_stores(StringRef ptx) {
  std::string result;
  raw_string_ostream out(result);
  for (StringRef rest = ptx; !rest.empty(); out << "\n") {
    const auto [line, later] = rest.split('\n');
    rewrite(line, out);
    rest = later;
  }
  return result;
}

}  // namespace heddle::compiler::nvptx

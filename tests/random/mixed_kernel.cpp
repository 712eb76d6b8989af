#include "mixed_kernel.h"

#include <algorithm>
#include <vector>

#include "dice.h"

namespace heddle::test {
namespace {

using std::string;
using std::to_string;

struct Type {
  unsigned bytes;  ///< Of a lane.
  enum Kind : uint8_t { kSigned, kUnsigned, kReal } kind;
  unsigned lanes;

  bool operator==(const Type&) const = default;
  Type with(Kind other) const { return {bytes, other, lanes}; }
  Type scalar() const { return {bytes, kind, 1}; }
  string count() const { return lanes == 1 ? "" : to_string(lanes); }
  string name() const {
    if (kind == kReal) return (bytes == 2 ? "half" : bytes == 4 ? "float" : "double") + count();
    const char* whole = bytes == 1 ? "char" : bytes == 2 ? "short" : bytes == 4 ? "int" : "long";
    return (kind == kUnsigned ? "u" : "") + (whole + count());
  }
  /// Arithmetic on a narrow scalar gives an int.
  string cast(const string& value) const { return "((" + name() + ")(" + value + "))"; }
  string bits_of(const string& value) const { return "as_" + name() + "(" + value + ")"; }
};

class Generator : SeededDice {
 public:
  explicit Generator(uint32_t seed) : SeededDice(seed) {}

  string run() {
    string text =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
        "kernel void k(global const uchar* in, global uchar* out) {\n"
        "size_t start = get_global_id(0) * " +
        to_string(kMixedRecordBytes) + ";\nin += start;\nout += start;\n";
    for (int i = 0; i < 8; ++i) text += statement();
    return text + "}\n";
  }

 private:
  Type any_type(unsigned lanes) {
    const auto kind = static_cast<Type::Kind>(below(3));
    return {kind == Type::kReal ? one_of({2U, 4U, 8U}) : one_of({1U, 2U, 4U, 8U}), kind, lanes};
  }
  Type any_integer(unsigned lanes) { return any_type(lanes).with(one_of({Type::kSigned, Type::kUnsigned})); }

  string place(const char* record, Type type) {
    const unsigned size = type.bytes * (type.lanes == 3 ? 4 : type.lanes);
    return record + (" + " + to_string(below(kMixedRecordBytes / size) * size));
  }

  string statement() {
    const Type type = any_type(one_of({1U, 1U, 1U, 2U, 3U, 4U, 8U}));
    const string value = expression(type, 3), name = "v" + to_string(variables_.size()), n = type.count();
    string text = type.name() + " " + name + " = " + value + ";\n";
    if (below(3) == 0) {
      text += one_of({"if (", "for (int i = 0; i < 3; i++) if (i & "}) + expression({4, Type::kUnsigned, 1}, 1);
      text += " % 3) " + name + " = " + expression(type, 2) + ";\n";
    }
    variables_.push_back(type);
    const string lane = type.scalar().name();
    if (type.lanes == 3 || (type.lanes > 1 && below(2) == 0))
      return text + "vstore" + n + "(" + name + ", 0, (global " + lane + "*)(" + place("out", type) + "));\n";
    if (below(2) == 0) return text + "*(global " + type.name() + "*)(" + place("out", type) + ") = " + name + ";\n";
    return text + "{ struct __attribute__((packed)) P { " + type.name() + " v; }; ((global struct P*)(out + " +
           to_string(below(kMixedRecordBytes / 2)) + "))->v = " + name + "; }\n";
  }

  string leaf(Type type) {
    const auto found = std::ranges::find(variables_, type);
    // A variable may be large, and real leaves must not be.
    if (found != variables_.end() && type.kind != Type::kReal && below(2) == 0)
      return "v" + to_string(found - variables_.begin());
    if (type.kind == Type::kReal) return fraction(type, leaf(type.with(Type::kUnsigned)));
    if (below(6) == 0)
      return type.cast(type.scalar().cast(one_of({"0", "1", "-1", "7", "128", "0x80000000", "-77777"})));
    return "(*(global const " + type.name() + "*)(" + place("in", type) + "))";
  }

  /// Sets the exponent so that the size is from 0.5 to 1. Three levels of arithmetic then cannot overflow a half.
  static string fraction(Type type, const string& bits) {
    const Type whole = type.with(Type::kUnsigned);
    const char* keep = type.bytes == 2 ? "0x83ff" : type.bytes == 4 ? "0x807fffff" : "0x800fffffffffffff";
    const char* set = type.bytes == 2 ? "0x3800" : type.bytes == 4 ? "0x3f000000" : "0x3fe0000000000000";
    return type.bits_of(whole.cast(bits + " & " + whole.scalar().cast(keep) + " | " + whole.scalar().cast(set)));
  }

  string join(Type type, unsigned depth, const string& between) {
    const string first = expression(type, depth);
    return first + between + expression(type, depth);
  }

  string rounding() { return one_of({"", "_rte", "_rtz", "_rtp", "_rtn"}); }
  string convert(Type to, const string& suffix, Type from, unsigned depth) {
    return "convert_" + to.name() + suffix + "(" + expression(from, depth) + ")";
  }

  string expression(Type type, unsigned depth) {
    if (depth-- == 0) return leaf(type);
    if (below(8) == 0) {  // Some lanes of a wider vector.
      string lanes;
      const Type wide{type.bytes, type.kind, one_of({2U, 4U})};
      for (unsigned i = 0; i < type.lanes; ++i) lanes += to_string(below(wide.lanes));
      return expression(wide, depth) + ".s" + lanes;
    }
    if (below(8) == 0) {
      const string both = join(type, depth, ", ");
      return "select(" + both + ", " + expression(type.with(Type::kSigned), depth) + ")";
    }
    return type.kind == Type::kReal ? real(type, depth) : integer(type, depth);
  }

  string real(Type type, unsigned depth) {
    switch (below(6)) {
    case 0: return fraction(type, expression(type.with(Type::kUnsigned), depth));
    case 1: return convert(type, rounding(), {one_of({2U, 4U, 8U}), Type::kReal, type.lanes}, depth);
    case 2: {
      const Type from = any_integer(type.lanes);
      const string whole = convert(type, rounding(), type.bytes == 2 ? Type{1, from.kind, type.lanes} : from, depth);
      const unsigned bits = type.bytes == 2 ? 8 : 8 * from.bytes;
      return type.cast(whole + " * " + type.scalar().cast("0x1p-" + to_string(bits) + "f"));
    }
    case 3: return one_of<string>({"fabs(", "floor(", "rint(", "trunc("}) + expression(type, depth) + ")";
    default: return type.cast(join(type, depth, one_of({" + ", " - ", " * "})));
    }
  }

  string integer(Type type, unsigned depth) {
    const Type wrapping = type.with(Type::kUnsigned);
    switch (below(8)) {
    case 0: return convert(type, "_sat", any_integer(type.lanes), depth);
    case 1: return convert(type, "", any_integer(type.lanes), depth);
    case 2: return convert(type, "_sat" + rounding(), {one_of({2U, 4U, 8U}), Type::kReal, type.lanes}, depth);
    case 3: {  // The bits of a real number, perhaps cut short.
      const Type from{one_of({2U, 4U, 8U}), Type::kReal, type.lanes};
      return "convert_" + type.name() + "(" + from.with(Type::kUnsigned).bits_of(expression(from, depth)) + ")";
    }
    case 4: {
      const string name = one_of({"min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"});
      return name + "(" + join(type, depth, ", ") + ")";
    }
    case 5: {
      const unsigned total = type.bytes * type.lanes, bytes = one_of({1U, 2U, 4U, 8U});
      if (type.lanes == 3 || total < bytes || total / bytes > 8) return "popcount(" + expression(type, depth) + ")";
      return type.bits_of(expression({bytes, Type::kUnsigned, total / bytes}, depth));
    }
    case 6: return type.cast(join(type, depth, one_of({" >> ", " ^ ", " & ", " | "})));
    default: {
      // A product of two ushorts would overflow an int.
      const bool widens = type.lanes == 1 && type.bytes == 2;
      return type.bits_of(wrapping.cast(join(wrapping, depth, one_of({" + ", " - ", widens ? " * 1u * " : " * "}))));
    }
    }
  }

  std::vector<Type> variables_;
};

}  // namespace

std::string make_mixed_kernel(uint32_t seed) { return Generator(seed).run(); }

}  // namespace heddle::test

#include "aimed_kernel.h"

#include <algorithm>

#include "dice.h"

namespace heddle::test {
namespace {

using std::string;
using std::to_string;

/// Ids then cross 2^32, or come near it where size_t ends there.
constexpr size_t kLargestOffset = sizeof(size_t) == 8 ? 0xffffffe0 : 0xffff0000;

enum Theme : uint8_t {
  kIndices,
  kBytes,
  kVectors,
  kLoops,
  kPrivate,
  kAtomics,
  kBarriers,
  kLanes,
  kCalls,
  kLone,
  kThemes
};

/// Statements are patterns, in which each of these is replaced afresh:
///   @I an index that is almost linear   @W the same in 64 bits   @V any value   @C a condition   @U a uniform value
///   @K a small constant   @N the number of a work-item   @A a variable   @S one of the work-item's own slots
///   @F a float   @X a vector of floats   @T an integer type   @G a fresh name, which @g repeats
/// `g` numbers the work-item among `all`, and `t` among the `size` of its group.
class Generator {
 public:
  explicit Generator(uint32_t seed) : dice_(seed) {}

  AimedKernel run(std::span<const uint32_t> sub_group_sizes) {
    themes_ = {static_cast<Theme>(dice_.below(kThemes))};
    while (dice_.percent(45)) themes_.push_back(static_cast<Theme>(dice_.below(kThemes)));
    std::erase_if(themes_, [&](Theme theme) { return theme == kCalls && dice_.percent(70); });
    if (has(kLone)) std::erase_if(themes_, [](Theme theme) { return theme == kBarriers || theme == kLanes; });
    if (themes_.empty()) themes_ = {kIndices};
    cooperates_ = has(kBarriers) || has(kLanes);
    grouped_ = cooperates_ || dice_.percent(25);
    dimensions_ = has(kLone) ? 1 : dice_.one_of({1, 1, 1, 2, 2, 3});
    slots_ = dice_.pick({"(g * 4 + #)", "(g + all * #)", "(g + all * #)", "(g + all * #)", "(all * (# + 1) - 1 - g)",
                         "(g * 2 + # % 2 + # / 2 * 2 * all)"});
    lanes_ = dice_.pick({"2", "3", "4", "4", "4", "8", "16"});
    returns_ = dice_.percent(cooperates_ ? 0 : 30);
    has_offset_ = dice_.percent(15);

    AimedKernel made{{preamble(sub_group_sizes)}, "-cl-std=CL3.0 -w"};
    if (dice_.percent(10)) made.options += " -cl-fast-relaxed-math";
    made.source.body =
        block(dice_.percent(65) ? 1 + dice_.below(3) : 4 + dice_.below(5), {.depth = 0, .together = true});
    const bool only_bytes = themes_ == std::vector{kBytes};
    made.source.body.push_back(
        {expand(only_bytes ? "bytes[g + 3 * all] += a;" : "out[@S] += a + b * 3 + c * 5 + (uint)(w ^ w >> 32);")});
    if (has(kVectors)) made.source.body.push_back({expand("((global vec*)reals)[g] += v; reals[all * 60 + g] += f;")});
    if (has(kLone))
      made.source.body.push_back(
          {expand("for (uint i = 0; i < 32; i++) out[@S] += as_uint(rows[i].x) + as_uint(rows[i].y) * 3 + rows[i].z + "
                  "box[2 * i];")});
    made.source.closing = "}";
    do {
      made.launches.push_back(launch());
    } while (dice_.percent(20));
    return made;
  }

 private:
  struct Place {
    unsigned depth;
    bool together;  ///< The whole group comes here.
  };

  bool has(Theme theme) const { return std::ranges::count(themes_, theme) > 0; }

  AimedLaunch launch() {
    AimedLaunch made{{},
                     dice_.one_of({1U, 2U, 3U, 7U, 16U, 33U, 64U}),
                     dice_.one_of({0U, 0x7fffffe0U, 0xffffffd3U, 5U}),
                     dice_.one_of<uint64_t>({40, 0xffffffe0, uint64_t{37} << 32, uint64_t{1} << 63}),
                     false};
    const size_t most = has(kCalls) ? 256 : 2048;
    for (size_t items = most + 1; items > most;) {
      made.range = {};
      items = 1;
      for (int d = 0; d < dimensions_; ++d) {
        const size_t local = dimensions_ == 1 ? dice_.one_of({1, 3, 16, 20, 64, 64, 64, 128, 256})
                             : d == 2         ? dice_.one_of({1, 2})
                             : d == 1         ? dice_.one_of({1, 3, 4, 8, 8})
                                              : dice_.one_of({1, 2, 5, 8, 16, 16});
        const size_t groups = dice_.one_of({1, 2, 3, 4, 8, 9});
        made.range.global.push_back(local * groups + (dice_.percent(12) ? dice_.below(local) : 0));
        made.range.local.push_back(local);
        made.range.offset.push_back(has_offset_ ? dice_.one_of<size_t>({1, 8, 0x7fffffc0, kLargestOffset}) : 0);
        items *= made.range.global.back();
      }
    }
    if (!grouped_ && dice_.percent(50)) made.range.local = {};
    if (has(kLone)) made.range = {{dice_.one_of<size_t>({1, 3, 6, 8, 16, 40})}, {1}, made.range.offset};
    made.has_local_argument = !has(kLone);
    made.in_place = !has(kVectors) && dice_.percent(15);
    return made;
  }

  string preamble(std::span<const uint32_t> sub_group_sizes) {
    string text = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\ntypedef float" + lanes_ +
                  " vec;\n"
                  "typedef struct { uint x; uchar tag; ushort y; ulong z; uint more[40]; } Record;\n"
                  "constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};\n";
    if (has(kCalls)) text += call_tree();

    if (has(kLanes))
      text += "__attribute__((intel_reqd_sub_group_size(" +
              to_string(sub_group_sizes[dice_.below(sub_group_sizes.size())]) + ")))\n";
    const string id = dice_.pick({"uint", "uint", "int", "size_t"});
    text +=
        "kernel void NAME(global const uint* in, global uint* out, global uchar* bytes, global float* reals, global "
        "uint* bins, " +
        string(has(kLone) ? "uint" : "local uint*") + " given, uint n, uint near_wrap, ulong wide) {\n";
    for (const auto& [name, d] : {std::pair("x", "0"), std::pair("y", "1"), std::pair("z", "2")})
      text += id + " " + name + " = get_global_id(" + d + ")" +
              (has_offset_ ? string(" - get_global_offset(") + d + ");\n" : ";\n");
    text +=
        "uint width = get_global_size(0), height = get_global_size(1), all = width * height * get_global_size(2);\n" +
        id;
    text += dimensions_ > 1 && dice_.percent(30) ? " g = (z * width + x) * height + y;\n"
                                                 : " g = (z * height + y) * width + x;\n";
    text += grouped_
                ? "uint t = get_local_linear_id(), size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
                : "uint t = g % 64, size = 64;\n";
    if (has(kLone))
      text +=
          "local struct { float x, y; uint z; ushort u, v; } rows[32]; local uint box[64];\n"
          "for (uint i = 0; i < 64; i++) box[i] = in[g + i];\n"
          "for (uint i = 0; i < 32; i++) { rows[i].x = in[g + i] % 99; rows[i].y = 1.0f / (i + 1); "
          "rows[i].z = in[i]; rows[i].u = rows[i].v = g + i; }\n";
    if (cooperates_) text += "local uint tile[256], flag; local atomic_uint ready;\n";
    return text + "uint a = g, b = n, c = 1, i = 0; ulong w = wide; float f = x % 8; vec v = 1;";
  }

  /// Far too large to inline, from a few lines.
  string call_tree() {
    const string leaf = dice_.pick({"*(global uint*)address += 1;", "*(global uint*)address ^= v;",
                                    "*(global uchar*)address = v;", "v += get_global_id(0);", "*own += v;",
                                    "own[-1] ^= v;", "own[v % 3] += v;", "v += own[1]; *(uchar*)(own + 2) = v;",
                                    "v += *(global uint*)address;", "if (v % 5 == 0) v += table[v % 8];"});
    string text = "uint f0(uint v, uintptr_t address, uint* own) { " + leaf;
    for (int i = 0; i < 12; ++i) text += " v = v * 3 + (v >> " + to_string(i + 1) + ");";
    text += " return v; }\n";
    for (int level = 1; level <= 10; ++level) {
      const string inner = "f" + to_string(level - 1);
      text += "uint f" + to_string(level) + "(uint v, uintptr_t address, uint* own) { return " + inner + "(" + inner +
              "(v, address, own) + 1, address, own); }\n";
    }
    return text +
           "uint deep(uint v, uintptr_t address) { uint own[4] = {v, 1, v + 2, 3}; v += own[2] * own[3]; own[2] += "
           "own[0]; v = f10(v, address, own + 1); return v + own[0] + own[1] * 3 + own[2] * 5 + own[3] * 7; }\n";
  }

  string expand(const string& pattern, unsigned depth = 0) {
    string text, name;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '@') {
        text += pattern[at];
      } else if (const char kind = pattern[++at]; kind == 'G' || kind == 'g') {
        if (kind == 'G') name = "v" + to_string(names_++);
        text += name;
      } else {
        text += expand(choose(kind, depth), depth + 1);
      }
    }
    return text;
  }

  string choose(char kind, unsigned depth) {
    const bool leaf = depth > 2 || dice_.percent(25 * depth);
    switch (kind) {
    case 'I':
      return leaf ? dice_.pick({"(uint)g", "(uint)g", "(uint)x", "(uint)x", "(uint)y", "t", "((uint)g + i)",
                                "((uint)x + near_wrap)"})
                  : index();
    case 'W':
      return dice_.pick({"((ulong)@I << 32 | (@I + 1))", "((ulong)@I + wide)", "(ulong)(long)(int)@I",
                         "((ulong)@I * 0x100000001)", "(((ulong)g + wide) & 0xffffffff)", "((ulong)g * 8 + wide >> 2)",
                         "((ulong)@I * @K)", "(wide - g)", "((ulong)(@I + near_wrap) + ((ulong)x << 32))",
                         "(ulong)get_global_id(0)"});
    case 'V': return leaf ? dice_.pick({"@A", "@A", "@I", "@U", "in[@I % 65536]"}) : value();
    case 'C':
      return dice_.pick({"(@I < @N)", "(@I >= @U)", "(@I == @N)", "((int)@I < (int)@U - 9)", "(@W < wide)",
                         "(@W < (ulong)@N << 32)", "(@V & @K)", "(@V % 3 == 0)", "(t & @K)", "(t < @K)",
                         "(x > 0 && x < width - 1 && y + 1 != height)", "(@U & 1)", "(y & 1)",
                         "__builtin_expect(@V % 16 == 0, 0)", "(get_global_id(0) % 8 < 4)"});
    case 'U': return dice_.pick({"n", "n", "width", "i", "@K", "in[n]", "near_wrap", "(n * 16)", "table[n % 8]"});
    case 'K': return dice_.pick({"1u", "2u", "2u", "3u", "4u", "4u", "5u", "8u", "16u", "31u", "64u"});
    case 'N': return to_string(dice_.below(dice_.percent(50) ? 40 : 300)) + "u";
    case 'A': return dice_.pick({"a", "a", "b", "c"});
    case 'T': return dice_.pick({"uchar", "char", "ushort", "short", "int", "uint", "long", "ulong"});
    case 'F':
      return leaf ? dice_.pick({"f", "(float)(@V % 64)", "v.x", "0.5f"})
                  : dice_.pick({"(@F * 0.25f + @F * 0.5f)", "fmin(@F, 9.0f)", "sqrt(@F)", "(@F / (n + 1.0f))",
                                "(@C ? @F : @F)", "fabs(sin((float)(uchar)@V))"});
    case 'X':
      return leaf ? dice_.pick(
                        {"v", "((global vec*)reals)[g]", "((global vec*)reals)[2 * all + (x + i) % all]", "(vec)(@F)"})
                  : dice_.pick({"(@X * 0.5f + @X * 0.25f)", "fmin(@X, 7.0f)", "fabs(@X - @X)", "(vec)(@X.y)",
                                "(@X * 0.5f + 2)"});
    default: break;
    }
    string slot = slots_;
    std::ranges::replace(slot, '#', static_cast<char>('0' + dice_.below(kSlotsPerItem)));
    return slot;
  }

  string index() {
    return dice_.pick({"(@I + @U)",
                       "(@I + @U)",
                       "(@I * @K + @K)",
                       "(@I - @N)",
                       "(@U - @I)",
                       "(@I * width + @I)",
                       "(@I / n)",
                       "(@I % n)",
                       "(@I / width)",
                       "(@I % width)",
                       "(@I >> @K)",
                       "(@I & 255)",
                       "(@I & ~63)",
                       "(@I & (n - 1))",
                       "(@I ^ @U)",
                       "(@I | 1024)",
                       "(@I * 2 | 1)",
                       "~@I",
                       "min(@I, @U)",
                       "max(@I, @N)",
                       "(uint)clamp((int)(@I - 2), 0, (int)width - 1)",
                       "abs((int)(@I % 4096) - 20)",
                       "(uint)(@T)@I",
                       "((@I - @N) * 2654435761u + 7)",
                       "((@I - @N) * 0x20000000u + n)",
                       "(uint)(@W >> 32)",
                       "(uint)@W",
                       "(@C ? @I : @I)",
                       "(uint)((int)@I / (int)n)",
                       "(uint)((int)@I % 256)",
                       "(uint)((int)@I >> 7)",
                       "(@I / 128)"});
  }

  string value() {
    return dice_.pick({"(@V + @V)", "(@V * @V)", "(@V ^ @V >> @K)", "(@C ? @V : @V)", "(@V / (@V % 7 + 1))",
                       "(@V % (@U | 1))", "(uint)((long)w / ((int)(@V % 9) * 2 - 7))", "(uint)(@W % (@V | 1))",
                       "(uint)((ushort)@V / (ushort)(@V | 1))", "(uint)((int)@V / ((int)(@V % 9) * 4 - 18))",
                       "rotate(@V, @V)", "mul_hi(@V, @V)", "add_sat(@V, @V)", "popcount(@V)", "table[@V % 8]",
                       "out[@S]", "(uint)(@W >> @K)", "as_uint(as_uchar4(@V).wzyx)",
                       "(uint)((global const @T*)in)[@I % 32768]"});
  }

  std::vector<Statement> block(unsigned length, Place place) {
    std::vector<Statement> body;
    body.reserve(length);
    while (body.size() < length)
      body.push_back(place.depth < 3 && dice_.percent(has(kLoops) ? 45 : 25) ? compound(place)
                                                                             : Statement{expand(simple(place))});
    return body;
  }

  Statement compound(Place place) {
    const bool uniform = dice_.percent(cooperates_ ? 60 : 30);
    const auto inner = [&] { return block(1 + dice_.below(3), {place.depth + 1, place.together && uniform}); };
    // Every loop has a counter `i` of its own.
    if (uniform)
      return {expand(dice_.pick({"for (uint i = 0; i < n % 5; i++) {", "for (uint i = 0; i < 3; i++) {",
                                 "for (uint i = n % 9; i > 0; i /= 2) {", "if (@U & @K) {"})),
              inner(), "}"};
    const string label = "l" + to_string(names_++);
    switch (dice_.below(8)) {
    case 0:
      return {expand("for (uint i = 0, end = @V % 5; i < end; i++) {"), inner(),
              expand(dice_.pick({"}", "if (@C) break; b++; }", "if (@C) continue; b += c; }"}))};
    case 1: return {"{", {{expand("if (@C) {"), inner(), expand("} else { @A ^= @V; out[@S] += @V; }")}}, "}"};
    case 2:
      return {expand("switch (@V % 4) { case 0: @A += 5; case 1: {"), inner(), expand("} break; case 3: @A *= 3; }")};
    case 3:
      return {expand("{ uint i = 0; if (@C) goto ") + label + "; for (; i < 3; i++) { b += 7; " + label + ": {",
              inner(), "} } }"};
    case 4:
      return {expand("for (uint i = 0; i < 3; i++) for (uint j = 0; j < 2; j++) { if (@C) goto ") + label + ";",
              inner(), "} " + label + ":;"};
    default: return {expand("if (@C) {"), inner(), "}"};
    }
  }

  string simple(Place place) {
    if (returns_ && dice_.percent(15)) return "if (@C) return;";
    switch (themes_[dice_.below(themes_.size())]) {
    case kBytes: return bytes();
    case kVectors: return vectors();
    case kLoops: return loops(place);
    case kPrivate: return private_memory();
    case kAtomics: return atomics();
    case kBarriers: return place.together ? barriers() : indices();
    case kLanes: return lanes(place);
    case kLone: return lone();
    case kCalls:
      if (place.depth > 0) return indices();
      // Perhaps only the callee writes this buffer.
      return "{ global uint* @G = " +
             dice_.pick({"&out[@S]", "(global uint*)reals + 62 * all + g", "(global uint*)reals + 62 * all + g"}) +
             "; b = *@g; a += deep(deep(a, (uintptr_t)@g), (uintptr_t)@g); c += *@g - b; }";
    default: return indices();
    }
  }

  /// One long chain of sums, as a hash has.
  string chain() {
    string text;
    for (unsigned round = 4 + dice_.below(4); round > 0; --round)
      text += dice_.pick({"a = b + rotate(a + (b ^ c >> 3) + @N, 7u); b = a + rotate(b + (a & c) + @N + @U, 11u); ",
                          "c += (a ^ b << 5) + @N + g; a = (a ^ c) + b + 0x9e3779b9u; b ^= a >> @K; "});
    return text;
  }

  string indices() {
    if (dice_.percent(3)) return chain();
    return dice_.pick(
        {"{ uint @G = @I; if (@g < 65536) @A += in[@g]; }",
         "{ uint @G = (@I - @N) * 2654435761u + n; if (@g < 65536) out[@S] = in[@g]; }",
         "{ int @G = @I; if (@g >= 0 && @g < 32768) @A += ((global const @T*)in)[@g]; }",
         "{ ulong @G = @W; if (@g < 65536) @A ^= in[@g]; }",
         "{ uint @G = g + @U; @A += ((ulong)@g << 32 | (@g + @K)) < (ulong)@N << 32 ? 7 : 9; }",
         "{ uint @G = (g - @N) * 2654435761u; if (@g < 60000 + n) out[@S] = in[@g]; }",
         "@A += in[@I & 65535];",
         "@A += in[min(@I, 65535u)];",
         "{ uint @G = @I; if (@g < 16000) @A += in[@g * 3] + in[@g * 3 + 1] * in[@g * 3 + 2]; }",
         "{ uint4 @G = ((global const uint4*)in)[@I % 16384]; a += @g.x + @g.w; b ^= @g.y * @g.z; }",
         "{ ulong2 @G = ((global const ulong2*)in)[g]; w += @g.x ^ @g.y; }",
         "@A += in[g * @K % 65536] + in[4096 - g] + in[g * 2];",
         "@A += @C ? 7 : 9;",
         "{ global const uint *@G = in + n, *p = @g + @I % 4096, *q = @g + @V % 4096; @A += (p < q) + (p - in); }",
         "w = w * 3 + @W;",
         "@A = @V;",
         "out[@S] = @V;",
         "out[@S] += @V;",
         "{ uint @G = @V; out[@S] = @g; out[@S] = @g + 1; out[@S] = @g * 3; }",
         "if (g & 1) ((global uint2*)out)[2 * all + g / 2].y = @V; else ((global uint2*)out)[2 * all + g / 2].x = @V;",
         "out[6 * all + g * 5] += @V;",
         "vstore3((uint3)(a, b, @V), 4 * all + g, out);",
         "((global uint8*)out)[2 * all + g] += a;",
         "out[24 * all + (g * 7919u + n) % all] = @V;",
         "{ global uint* @G = @C ? &out[@S] : &out[@S]; *@g += @V; }"});
  }

  string bytes() {
    return dice_.pick({"a = bytes[g] + ((global const uchar*)in)[g + n];",
                       "bytes[g] = a + ((global const uchar*)in)[g];",
                       "if (((global const uchar*)in)[g] > 100) bytes[g + all] = a;",
                       "if (((global const uchar*)in)[g] > 128) bytes[4 * all + atomic_inc(bins + 255) % all] = 1;",
                       "if (((global const uchar*)in)[g] > 200) out[32 * all + atomic_inc(bins + 254) % all] = 1;",
                       "((global ushort*)bytes)[3 * all + g] += ((global const ushort*)in)[g + 1];",
                       "a += ((global const uchar*)in)[clamp((int)g - 2, 0, (int)all - 1)];",
                       "((global uchar4*)bytes)[2 * all + g] = add_sat(((global const uchar4*)in)[g], (uchar4)a);",
                       "vstore3((uchar3)(a, b, 3), 4 * all + g, bytes);"});
  }

  string vectors() {
    return dice_.pick({"v = @X;", "v = @X;", "f = @F;", "((global vec*)reals)[g] = @X;",
                       "((global vec*)reals)[g].y = @F;", "v.x = @F;",
                       "for (uint i = 0; i < n; i++) v = (v * 0.5f + reals[32 * all + (y * n + i) % all]) * 0.25f + "
                       "((global vec*)reals)[2 * all + (i * width + x) % all];",
                       "for (uint i = 0; i < n % 7; i++) { if (@C) ((global vec*)reals)[g] += v; else v = @X; }",
                       "if (get_global_id(0) % 8 < @K) v += @X * ((global vec*)reals)[g] * 0.01f;",
                       "a += as_uint(@F) >> 20;"});
  }

  string loops(Place place) {
    if (place.depth > 1) return indices();
    return dice_.pick(
        {"for (uint i = g; i < 300 * n; i += all) @A += in[i];",
         "for (int j = get_global_id(0) % 4096; j < 9000; j += 1024) @A += in[j] * @V;",
         "for (uint i = 0; i < n; i++) @A += in[g % 1000 * n + i];",
         "for (uint i = 0; i < n; i++) a += in[y % 64 * n + i] * in[i * width % 60000 + x];",
         "for (uint i = 0; i < 40; i++) @A += in[g % 1000 * 40 + i] * in[i];",
         "for (uint j = @V % 512; j > 3; j = in[j] % j) b += j;",
         "for (int i = -1; i <= 1; i++) for (int j = -1; j <= 1; j++) { int u = x + j, v = y + i; if (u "
         ">= 0 && u < width && v >= 0 && v < height) a += in[v * width + u]; }",
         "for (uint i = 0; i < n; i++) { int u = g % width + i - 3; if (u >= 0 && u < width) a += in[g / "
         "width * width + u] * in[i]; }",
         "{ int u = g % (n * 9), r = u / (int)n, s = u % (int)n; global const uint* @G = in + r * n + s; for (uint i = "
         "0; i < n % 11; i++, @g += @K * n) { if (s > 0) a = a * 3 + @g[-1]; if (@C) a += @g[n]; } }",
         "{ uint r = g / 24u % 64, s = g % 24u; global const uint* @G = in + (r * n + s) * @K % 8192; for (uint i = 0; "
         "i < n % 4; i++, @g += n) for (uint j = 0; j < n % 3; j++, @g += 3) if (s + j > 1) a = a * 3 + *@g; }",
         "{ global const uint* @G = in + g / 24u % 64 * n + g % 24u * 2; for (uint i = 0; i < n % 6; i++, @g += n) if "
         "(@C) a = a * 3 + @g[0] + @g[@K]; }",
         "{ uint @G = @I; for (uint i = 0; i < n % 11; i++) if (@g < 30000) f = f * 0.5f + (uchar)((global const "
         "@T*)in)[@g + "
         "(ulong)i * @K] % 8; a += f; }",
         "{ global const uint* @G = in + @I % 4096; for (uint end = @V % 6; end > 0; end--) { a += *@g++; @g += n; } b "
         "+= *@g; }",
         "for (uint i = 0; i < n; i++) { a = a * 33 + b; b ^= a >> 7; }",
         "for (uint i = 0; i < 4; i++) out[40 * all + g * 8 + (in[g + i] & 7)] += @V;"});
  }

  /// As programs write for a CPU: groups of one work-item, with loops of their own over local memory.
  string lone() {
    return dice_.pick(
        {"{ float @G = f; for (uint i = 0; i < 32; i++) if (rows[i].x < @N) { @g += rows[i].y / sqrt(rows[i].x + 3); "
         "rows[i].z += a; } a ^= as_uint(@g); }",
         "{ float @G = @F, e = -0.0f; for (uint i = 0; i < 32; i++) { float d = rows[i].x * rows[i].y; if (d < 9) { "
         "d = 1 / sqrt(d + 1); if (@C) @g -= d; else e += d; rows[i].y += d; } } b += as_uint(@g) ^ as_uint(e); }",
         "{ float @G = 1; for (uint i = 0; i < n % 33; i++) { if (rows[i].z & 1) @g += rows[i].y; rows[i].x = @g; } }",
         "{ float @G = 1; for (uint i = 0; i < 32; i++) @g = @C ? rows[i].y - @g : @g; a += as_uint(@g); }",
         "{ uint @G = @V; for (uint i = 0; i < 32; i++, @g >>= 1) if (@g & 1) rows[i].y += sqrt(rows[i].x); b += @g; }",
         "{ int @G = @V; for (uint i = 0; i < 32; i++, @g >>= @K % 3) rows[i].z += @g * (uint)sqrt(rows[i].x); }",
         "{ uint @G = @V; for (uint i = 0; i < 64; i++, @g <<= 1) box[i] = box[i] * 3 + @g / (i + 1); }",
         "for (uint i = 0; i < n; i++) { a = (box[a >> 26] + box[a & 63]) ^ b; b = box[a % 64] += a; }",
         "@A += rows[@V % 32].z + as_uint(rows[@I % 32].y) + rows[@U % 32].v + as_uint(rows[31].x);",
         "rows[@V % 31 + 1].u = @V; barrier(CLK_LOCAL_MEM_FENCE); @A += rows[@V % 32].u + box[@I % 64];",
         "@A += ((local uint*)rows)[@V % 32 * 4 + @K % 4] + get_group_id(0) * get_num_groups(0) + get_local_id(0);",
         "{ uint* @G = @C ? (uint*)&box[@V % 64] : (uint*)&rows[@V % 32].z; @A += ++*@g + (to_local(@g) != 0); }"});
  }

  string private_memory() {
    return dice_.pick(
        {"{ uint @G[40]; for (int j = 0; j < 40; j++) @g[j] = a + j; @g[@V % 40] += @V; @A += @g[@U % 40] + @g[@I % "
         "40]; }",
         "{ uint @G[16] = {1, 2, 3}; ((uchar*)@g)[@V % 64] = @V; ((ushort*)@g)[@I % 32] += 3; w += ((ulong*)@g)[@U % "
         "8]; @A += @g[@V % 16]; }",
         "{ uchar @G[32] __attribute__((aligned(8))) = {0}; for (uint j = 0; j < n % 32; j++) @g[j] = @V; @A += @g[@V "
         "% 32] + @g[@U % 32]; w += *(ulong*)@g; }",
         "{ Record @G = ((global const Record*)in)[@I % 256], copy = @g; copy.more[@V % 40] = @V; @A += copy.x + "
         "copy.tag + copy.y + copy.more[@V % 40]; w += @g.z; }",
         "{ uint @G[4] = {a, b, c, 4}, other[4] = {5}; uint* chosen = @C ? @g : other; chosen[@V % 4] += @V; @A += "
         "@g[@V % 4] + other[1]; }",
         "{ uint @G[8] = {0}, *end = @g + @V % 8; for (uint* at = @g; at < end; at++) *at = @V; @A += @g[@V % 8]; }",
         "{ uint @G = @V; uint* either = @C ? &@g : (uint*)&out[@S]; *either += 2; @A += @g + (to_private(either) != "
         "0) + 2 * (to_global(either) != 0); }",
         "{ volatile uint @G = @V; @g += @V; @A += @g; }",
         "{ uint @G[4] __attribute__((aligned(512))) = {a}; @g[@V % 4] += 1; @A += @g[@V % 4] + (uintptr_t)@g % 512; "
         "}"});
  }

  /// Each counter has one kind of update, so that their order does not matter.
  string atomics() {
    return dice_.pick({"atomic_add(bins + @V % 64, @V);", "atomic_add(bins + @V % 64, @V);",
                       "atomic_inc(bins + n % 64);", "atomic_sub(bins + 1, @V);",
                       "atomic_max(bins + 64 + @I % 16, @V);", "atomic_min(bins + 80, @V);",
                       "atomic_max((global int*)bins + 81, (int)@V);", "atomic_or(bins + 82 + @U % 4, 1u << @V);",
                       "atomic_xor(bins + 90 + y % 4, @V);", "atomic_and(bins + 95, @V | @V);",
                       "atom_add((global ulong*)bins + 48 + @V % 16, @W);",
                       "{ uint @G = atomic_add(bins + 128, 2); atomic_add(bins + 129, @g * @g); }",
                       "{ uint old = 0, add = @V; for (uint seen; (seen = atomic_cmpxchg(bins + 130, old, old + add)) "
                       "!= old;) old = seen; }",
                       "{ volatile global uint* @G = bins + 131 + @I % 4; uint old, add = @V; do old = *@g; while "
                       "(atomic_cmpxchg(@g, old, old + add) != old); }"});
  }

  string barriers() {
    const string wait = " barrier(CLK_LOCAL_MEM_FENCE); ";
    string text = dice_.pick(
        {"tile[t] = @V;|@A += tile[@I % size];|",
         "given[t] = @V;|@A += given[size - 1 - t] + given[0];|",
         "if (t == 0) flag = @V;|if (flag & 1) { @A += flag; }|",
         "tile[t] = @V;|for (uint reach = 128; reach > 0; reach /= 2) { if (t < reach && t + reach < size) tile[t] += "
         "tile[t + reach];|} @A += tile[0];|",
         "tile[t] = @V;|for (uint reach = size / 2; reach > 0; reach /= 2) { if (t < reach) tile[t] += tile[t + "
         "reach];|} if (t == 0) out[@S] = tile[0];|",
         "{ tile[t] = n;|uint @G = t == 0 ? tile[size - 1] : 0; out[@S] += 1; if (t == 0) tile[size - 1] = @V;|if (t "
         "== 0) a += @g + tile[size - 1];|}",
         "{ if (t == 0) flag = n;|uint @G = t == 1 ? flag : 0; out[@S] += 1; if (t == 1) flag = 77;|if (t == 1) a += "
         "@g;|}",
         "{ volatile local uint4* @G = (local uint4*)given; if (t < 64) @g[t] = (uint4)(a, b, @V, t);|uint4 e = @g[@I "
         "% min(size, 64u)];|if (t < 64) @g[t] += e.wzyx;|@A += @g[t % 64].y + e.z;|}",
         "tile[t] = 0;|atomic_add(tile + @V % size, @V); atomic_inc(tile);|@A += tile[t];|",
         "{ uint @G[6] = {a, b}; @g[@V % 6] = @V;|@A += @g[@V % 6]; }",
         "{ uint @G = in[get_group_id(0)] + n; tile[t] = @g;|@A += @g * tile[0];|}",
         "given[t] = a;|if (get_local_id(0) < @K && get_local_id(1) <= 1) out[@S] += given[(t + 1) % size];|",
         "if (n & 1) {|} a++; if (n & 2) {|} b += a; if (n & 4) {|} c += b; if (n & 16) {|} a += c; if (n & 32) {|}",
         "tile[t] = 1;|if (@C) tile[t] = @V;|@A += tile[(t ^ 1) < size ? t ^ 1 : 0];|",
         "@A += work_group_reduce_add(@V);",
         "@A += work_group_scan_inclusive_max(@V);",
         "@A += work_group_any(@C ? 1 : 0) != 0;",
         "@A += work_group_broadcast(@V, 0, 0, 0);",
         "out[@S] += 1; work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);",
         "{ event_t @G = async_work_group_copy(given, in + n, size, 0); wait_group_events(1, &@g); @A += given[@I % "
         "size];|}"});
    for (size_t at = 0; (at = text.find('|', at)) != string::npos;) text.replace(at, 1, wait);
    return text;
  }

  string lanes(Place place) {
    if (!place.together || dice_.percent(30))
      return dice_.pick(
          {"@A += get_sub_group_local_id();", "@A += get_sub_group_id() + get_sub_group_size();", "@A = @V;"});
    return dice_.pick({"@A += sub_group_reduce_add(@V);", "@A += sub_group_scan_exclusive_add(@V);",
                       "@A ^= sub_group_shuffle(@V, @V % get_sub_group_size());", "@A += sub_group_broadcast(@V, 0);",
                       "w += sub_group_shuffle(@W, (get_sub_group_local_id() + 1) % get_sub_group_size());",
                       "@A += sub_group_ballot(@C ? 1 : 0).x;",
                       "if (@V & 1) @A += sub_group_non_uniform_reduce_add(@V);",
                       "for (uint i = 0, end = @V % 4; i < end; i++) @A += sub_group_ballot(1).x;",
                       "given[t] = @V; sub_group_barrier(CLK_LOCAL_MEM_FENCE); @A += given[t - "
                       "get_sub_group_local_id()]; barrier(CLK_LOCAL_MEM_FENCE);",
                       // Only this extension promises that the awaited sub-group gets to run.
                       "\n#ifdef cl_khr_subgroups\n"
                       "if (t == 0) atomic_init(&ready, 0); barrier(CLK_LOCAL_MEM_FENCE); if (get_sub_group_id() == "
                       "get_num_sub_groups() - 1) atomic_store(&ready, 1); else while (!atomic_load(&ready)); "
                       "barrier(CLK_LOCAL_MEM_FENCE);\n#endif\n"});
  }

  SeededDice dice_;
  std::vector<Theme> themes_;
  bool cooperates_ = false, grouped_ = false, returns_ = false, has_offset_ = false;
  int dimensions_ = 1;
  string slots_, lanes_;
  unsigned names_ = 0;
};

}  // namespace

AimedKernel make_aimed_kernel(uint32_t seed, std::span<const uint32_t> sub_group_sizes) {
  return Generator(seed).run(sub_group_sizes);
}

}  // namespace heddle::test
